"""A REST collection, so that a simulated service only says what is particular to it.

Objects are plain JSON. Keys that start with "_" are the sandbox's own, and are never shown. `create`, `update`,
`delete`, `get` and `all` are also how one collection, or a test, reaches another.
"""

import copy
import uuid
from collections.abc import Collection as Names
from itertools import islice
from typing import ClassVar
from urllib.parse import urlencode

from stoker.sandbox.service import Answer, Call, Caller, Refuse, Service, require_admin
from stoker.sandbox.world import timestamp
from stoker.schemas.values import Json, JsonMap

PAGING = frozenset({"limit", "marker", "fields", "sort_key", "sort_dir", "all_tenants"})


class Collection:
    table: ClassVar[str]  # its name in the world, and by default the key around a list
    path: ClassVar[str]  # each "{name}" is a field that all objects under that URL have
    envelope: ClassVar[str | None] = None
    plural: ClassVar[str | None] = None
    detail: ClassVar[bool] = False  # the list is also at "/detail"
    methods: ClassVar[Names[str]] = ("GET", "POST", "PUT", "DELETE")  # PUT and PATCH update
    create_status: ClassVar[int] = 201
    update_status: ClassVar[int] = 200
    delete_status: ClassVar[int] = 204
    defaults: ClassVar[JsonMap] = {}
    required: ClassVar[Names[str]] = ()
    updatable: ClassVar[Names[str] | None] = None  # None: any field
    admin_only: ClassVar[bool] = False  # to create, update or delete
    owner: ClassVar[str | None] = "project_id"  # the field that names the project. None: everyone sees all
    newest_first: ClassVar[bool] = False  # in a list
    page_size: int = 1000

    def __init__(self, service: Service) -> None:
        self.service = service
        self.world = service.world
        self.objects = self.world.tables[self.table]
        self.world.collections[self.table] = self

    # What a kind of object overrides. The `on_` hooks may refuse, and run before anything is stored.

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        """Check the new object and fill it in."""

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        """Check the changes, and adjust them if need be."""

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        """Refuse if the object is in use, or mark it as going."""

    def vanish(self, found: JsonMap) -> None:
        """The object ceases to exist. What goes with it goes here."""
        self.objects.pop(found["id"], None)

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        return {key: value for key, value in found.items() if not key.startswith("_")}

    def visible(self, caller: Caller, found: JsonMap) -> bool:
        return self.owns(caller, found)

    def matches(self, shown: JsonMap, name: str, wanted: list[str]) -> bool:
        """One filter of a list. As in most services, one on an unknown field is ignored."""
        if name not in shown:
            return True
        value = shown[name]
        if isinstance(value, list):
            return all(part in value for text in wanted for part in text.split(","))
        return str(value).lower() in map(str.lower, wanted) if isinstance(value, bool) else str(value) in wanted

    def not_found(self, object_id: str) -> Refuse:
        title = (self.envelope or self.table).title().replace("_", "")
        return Refuse(404, f"{title} {object_id} could not be found.", f"{title}NotFound")

    def new_id(self) -> str:
        return str(uuid.uuid4())

    # Operations.

    def all(self, **fields: Json) -> list[JsonMap]:
        """In every project."""
        chosen = list(self.objects.values())
        for key, value in fields.items():
            chosen = [found for found in chosen if found.get(key) == value]
        return chosen

    def get(self, caller: Caller, object_id: str) -> JsonMap:
        found = self.objects.get(str(object_id))
        if found is None or not self.visible(caller, found):
            raise self.not_found(object_id)
        return found

    def owns(self, caller: Caller, found: JsonMap) -> bool:
        return caller.admin or not self.owner or found.get(self.owner) == caller.project_id

    def create(self, caller: Caller, fields: JsonMap) -> JsonMap:
        if self.admin_only:
            require_admin(caller, f"creating {self.table}")
        if missing := [name for name in self.required if fields.get(name) is None]:
            raise Refuse(400, f"Required attribute '{missing[0]}' not specified.")
        now = timestamp()
        new = {"id": self.new_id(), "created_at": now, "updated_at": now} | copy.deepcopy(self.defaults | fields)
        if self.owner and new.setdefault(self.owner, caller.project_id) != caller.project_id:
            require_admin(caller, "acting for another project")
        self.on_create(caller, new)
        if new["id"] in self.objects:
            raise Refuse(409, f"The id {new['id']} is taken.")
        self.objects[new["id"]] = new
        return new

    def update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> JsonMap:
        self.require_owner(caller, found)
        if self.updatable is not None and (fixed := [name for name in changes if name not in self.updatable]):
            raise Refuse(400, f"Cannot update read-only attribute {fixed[0]}.")
        changes = copy.deepcopy(changes)
        self.on_update(caller, found, changes)
        found.update(changes, updated_at=timestamp())
        return found

    def delete(self, caller: Caller, found: JsonMap) -> None:
        self.require_owner(caller, found)
        self.on_delete(caller, found)
        if seconds := self.world.gone_seconds.get(self.table):
            self.world.schedule(seconds, self.table, found["id"], "vanish", {})
        else:
            self.vanish(found)

    def require_owner(self, caller: Caller, found: JsonMap) -> None:
        if self.admin_only or not self.owns(caller, found):
            require_admin(caller, f"changing {found['id']}")

    def later(self, found: JsonMap, method: str = "become", **arguments: Json) -> None:
        """Call that method with the object, once the time that this table's changes take has passed."""
        self.world.schedule(self.world.ready_seconds.get(self.table, 0), self.table, found["id"], method, arguments)

    def become(self, found: JsonMap, **changes: Json) -> None:
        found.update(changes)

    # HTTP.

    def add_routes(self) -> None:
        one = f"{self.path}/{{id}}"
        routes = [
            ("GET", self.path, self.handle_list),
            *([("GET", f"{self.path}/detail", self.handle_list)] if self.detail else []),
            ("POST", self.path, self.handle_create),
            ("GET", one, self.handle_show),
            ("PUT", one, self.handle_update),
            ("PATCH", one, self.handle_update),
            ("DELETE", one, self.handle_delete),
        ]
        for method, path, handler in routes:
            if method in self.methods:
                self.service.route(method, path, handler)

    def target(self, call: Call) -> JsonMap:
        """The object that the URL names."""
        found = self.get(call.caller, call.params["id"])
        if any(found.get(name) != value for name, value in self._parents(call).items()):
            raise self.not_found(call.params["id"])
        return found

    def fields(self, call: Call) -> JsonMap:
        body = call.body.get(self.envelope) if self.envelope and isinstance(call.body, dict) else call.body
        if not isinstance(body, dict):
            raise Refuse(400, f"The request needs a body for one {self.envelope or 'object'}.")
        return body

    def reply(self, found: JsonMap, call: Call) -> JsonMap:
        return {self.envelope: self.view(found, call)} if self.envelope else self.view(found, call)

    def handle_list(self, call: Call) -> Json:
        filters = {name: wanted for name, wanted in call.query.items() if name not in PAGING}
        candidates = self.all(**self._parents(call))[:: -1 if self.newest_first else 1]
        if "id" in filters:  # polls ask for a few among many, and a view may be costly
            candidates = [found for found in candidates if self.matches(found, "id", filters["id"])]
        if marker := call.option("marker"):
            ids = [found["id"] for found in candidates]
            if marker not in ids:
                raise Refuse(400, f"The marker {marker} could not be found.")
            candidates = candidates[ids.index(marker) + 1 :]
        views = (self.view(found, call) for found in candidates if self.visible(call.caller, found))
        matching = (shown for shown in views if all(self.matches(shown, name, filters[name]) for name in filters))
        size = min(int(call.option("limit") or 0) or self.page_size, self.page_size)
        key, listed = self.plural or self.table, list(islice(matching, size + 1))
        if len(listed) <= size:
            return {key: listed}
        query = urlencode({**call.query, "marker": listed[size - 1]["id"]}, doseq=True)
        url = f"{self.world.url}/{call.service}{self.service.root.format(project_id=call.caller.project_id)}{call.path}"
        return {key: listed[:size], f"{key}_links": [{"rel": "next", "href": f"{url}?{query}"}]}

    def handle_create(self, call: Call) -> Json:
        new = self.create(call.caller, self.fields(call) | self._parents(call))
        return Answer(self.create_status, self.reply(new, call))

    def handle_show(self, call: Call) -> Json:
        return self.reply(self.target(call), call)

    def handle_update(self, call: Call) -> Json:
        changed = self.update(call.caller, self.target(call), self.fields(call))
        return Answer(self.update_status, self.reply(changed, call))

    def handle_delete(self, call: Call) -> Json:
        self.delete(call.caller, self.target(call))
        return Answer(self.delete_status)

    def _parents(self, call: Call) -> dict[str, str]:
        return {name: value for name, value in call.params.items() if f"{{{name}}}" in self.path}
