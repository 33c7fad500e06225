"""A load balancer takes one change at a time, to itself or to any part, and is pending until it has made it."""

from collections.abc import Mapping
from typing import ClassVar
from urllib.parse import parse_qs, urlencode, urlsplit

from stoker.sandbox.collection import Collection
from stoker.sandbox.service import Call, Caller, Refuse
from stoker.schemas.values import Json, JsonMap

BALANCERS = "loadbalancers"  # its pace is that of every change
STATUS = "provisioning_status"


def ids(found: list[JsonMap]) -> list[JsonMap]:
    return [{"id": each["id"]} for each in found]


class Paged(Collection):
    def handle_list(self, call: Call) -> Json:
        """The link to the next page has lost the filters."""
        page = super().handle_list(call)
        for link in page.get(f"{self.plural or self.table}_links", ()):
            url = urlsplit(link["href"])
            paging = {"limit": self.page_size, "marker": parse_qs(url.query)["marker"][0]}
            link["href"] = url._replace(query=urlencode(paging)).geturl()
        return page


class Provisioned(Paged):
    """Each holds the id of its load balancer as "_balancer"."""

    parents: ClassVar[Mapping[str, str]] = {}  # a field, and the table whose id it holds
    unique: ClassVar[tuple[str, ...]] = ()  # no two have all these fields alike
    children: ClassVar[Mapping[str, str]] = {}  # a table whose objects go with this one, and the field that names it
    held_up_by: ClassVar[str | None] = None  # the title of its one parent, if that must be ACTIVE too

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        named = [self.world.collections[table].get(caller, new[f]) for f, table in self.parents.items() if new.get(f)]
        if not named:
            raise Refuse(400, f"Must provide at least one of: {', '.join(self.parents)}")
        new["_balancer"] = named[0]["_balancer"]
        self.require_idle(new)
        if self.unique and self.all(**{field: new[field] for field in self.unique}):
            raise Refuse(409, f"Another {self.envelope} already has this {' and '.join(self.unique)}")
        self.check(new)
        self.begin(new, "PENDING_CREATE")

    def check(self, new: JsonMap) -> None:
        """Refuse the new object, or make the changes that it brings to others."""

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        self.require_idle(found)
        self.begin(found, "PENDING_UPDATE")

    def delete(self, caller: Caller, found: JsonMap) -> None:
        self.require_idle(found)
        self.on_delete(caller, found)
        self.begin(found, "PENDING_DELETE")

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        lists = {name: sorted(found[name]) for name in ("tags", "allowed_cidrs") if found.get(name)}
        return super().view(found) | lists

    def require_idle(self, found: JsonMap) -> None:
        if self.held_up_by:
            [(field, table)] = self.parents.items()
            if self.world.tables[table][found[field]][STATUS] != "ACTIVE":
                raise Refuse(409, f"{self.held_up_by} {found[field]} is immutable and cannot be updated.")
        if self.world.tables[BALANCERS][found["_balancer"]][STATUS] != "ACTIVE":
            raise Refuse(409, f"Load Balancer {found['_balancer']} is immutable and cannot be updated.")

    def begin(self, found: JsonMap, status: str) -> None:
        self.world.tables[BALANCERS].get(found["_balancer"], found)[STATUS] = "PENDING_UPDATE"
        found.update({"tags": [], "operating_status": "OFFLINE"} | found | {STATUS: status})
        self.world.schedule(self.world.ready_seconds.get(BALANCERS, 0), self.table, found["id"], "finish", {})

    def finish(self, found: JsonMap) -> None:
        if found[STATUS] == "PENDING_DELETE":
            self.vanish(found)
        for each in (found, self.world.tables[BALANCERS].get(found["_balancer"], found)):
            if each[STATUS] != "ERROR":  # which a test may have set
                each[STATUS] = "ACTIVE"

    def vanish(self, found: JsonMap) -> None:
        super().vanish(found)
        for table, field in self.children.items():
            collection = self.world.collections[table]
            for child in collection.all(**{field: found["id"]}):
                collection.vanish(child)

    def those(self, table: str, **fields: str) -> list[JsonMap]:
        return self.world.collections[table].all(**fields)
