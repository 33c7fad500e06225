"""The simulated Glance. An image's data is counted and thrown away, and nothing is ever downloaded."""

from dataclasses import replace

from stoker.sandbox.collection import Collection
from stoker.sandbox.service import ADMIN, Answer, Call, Caller, Refuse, Service, require_admin
from stoker.sandbox.world import fixed_id
from stoker.schemas.values import Json, JsonMap

FIXTURES = ("cirros", "cirros-0.3.4-x86_64-uec")
READ_ONLY = {"id", "status", "size", "checksum", "created_at", "updated_at"}


class Images(Collection):
    table, path = "images", "/images"
    methods = ("GET", "POST", "PATCH", "DELETE")
    owner = "owner"
    defaults = {
        **dict.fromkeys(["name", "disk_format", "container_format", "size", "checksum"]),
        "status": "queued",
        "visibility": "shared",
        "protected": False,
        "os_hidden": False,
        "min_disk": 0,
        "min_ram": 0,
        "tags": [],
        "_members": {},  # the status of each
    }

    def add_routes(self) -> None:
        super().add_routes()
        route, one = self.service.route, "/images/{id}"
        route("PUT", f"{one}/file", self._upload)
        route("POST", f"{one}/import", self._import)
        route("POST", f"{one}/actions/{{action}}", self._switch)
        route("GET", f"{one}/members", self._members)
        route("POST", f"{one}/members", self._add_member)
        route("PUT", f"{one}/members/{{member}}", self._answer_offer)
        route("DELETE", f"{one}/members/{{member}}", self._remove_member)

    def visible(self, caller: Caller, found: JsonMap) -> bool:
        shared = found["visibility"] == "shared" and caller.project_id in found["_members"]
        return shared or found["visibility"] in ("public", "community") or self.owns(caller, found)

    def matches(self, shown: JsonMap, name: str, wanted: list[str]) -> bool:
        """Any other filter is one on a property."""
        name = "tags" if name == "tag" else name
        if name == "name" and ":" in wanted[-1]:
            operator, _, text = wanted[-1].partition(":")
            if operator != "eq":
                raise Refuse(400, f"Unable to filter by unknown operator '{operator}'.")
            wanted = [text]
        return name == "sort" or (name in shown and super().matches(shown, name, wanted))

    def not_found(self, object_id: str) -> Refuse:
        return Refuse(404, f"No image found with ID {object_id}")

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        self.on_update(caller, new, new)

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        if changes.get("visibility") == "public":
            require_admin(caller, "publishing an image")
        for name, value in changes.items():
            if name not in self.defaults and not isinstance(value, str):
                raise Refuse(400, f"The image's property {name} must be a string.")

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if found["protected"]:
            raise Refuse(403, f"Image {found['id']} is protected and cannot be deleted.")

    def fields(self, call: Call) -> JsonMap:
        fields = super().fields(call)
        if "status" in fields:
            raise Refuse(403, "Attribute 'status' is read-only.")
        return fields

    def handle_list(self, call: Call) -> Json:
        page = super().handle_list(replace(call, query={"os_hidden": ["false"], **call.query}))
        links = page.pop("images_links", None)
        if "visibility" not in call.query:
            mine = call.caller.project_id
            page["images"] = [i for i in page["images"] if i["visibility"] != "community" or i["owner"] == mine]
        return page | ({"next": "/v2/images?" + links[0]["href"].partition("?")[2]} if links else {})

    def handle_update(self, call: Call) -> Json:
        if call.headers.get("Content-Type") != "application/openstack-images-v2.1-json-patch":
            raise Refuse(415, "An image is changed with a JSON patch.")
        found = self.target(call)
        steps = {step["path"][1:].replace("~1", "/").replace("~0", "~"): step for step in call.body}
        for name, step in steps.items():
            if name in READ_ONLY or (step["op"] == "remove" and name in self.defaults):
                raise Refuse(403, f"Attribute '{name}' is read-only.")
            if step["op"] != "add" and name not in found:
                raise Refuse(409, f"Property {name} does not exist.")
        self.update(call.caller, found, {name: step["value"] for name, step in steps.items() if step["op"] != "remove"})
        for name in (name for name, step in steps.items() if step["op"] == "remove"):
            del found[name]
        return self.view(found)

    def _own(self, call: Call) -> JsonMap:
        found = self.target(call)
        self.require_owner(call.caller, found)
        return found

    def _empty(self, call: Call) -> JsonMap:
        found = self._own(call)
        if found["status"] != "queued":
            raise Refuse(409, f"The image is {found['status']}, and takes no data.")
        if not (found["disk_format"] and found["container_format"]):
            raise Refuse(400, "Properties disk_format, container_format must be set prior to saving data.")
        return found

    def _upload(self, call: Call) -> None:
        self._empty(call).update(status="active", size=len(call.body or b""))

    def _import(self, call: Call) -> Json:
        found, method = self._empty(call), call.body["method"]
        if method["name"] != "web-download" or not method["uri"].startswith(("http://", "https://")):
            raise Refuse(400, "URI for web-download does not pass filtering.")
        found.update(status="importing", os_glance_importing_to_stores="file", os_glance_import_task=self.new_id())
        self.later(found, "end_import")
        return Answer(202)

    def end_import(self, found: JsonMap, status: str = "active") -> None:
        found.pop("os_glance_import_task", None)
        found.update(status=status, size=1024 if status == "active" else None, os_glance_importing_to_stores="")

    def _switch(self, call: Call) -> None:
        found = self._own(call)
        if found["status"] not in ("active", "deactivated"):
            raise Refuse(403, f"Not allowed to {call.params['action']} image in status '{found['status']}'")
        found["status"] = {"deactivate": "deactivated", "reactivate": "active"}[call.params["action"]]

    def _shared(self, call: Call) -> JsonMap:
        found = self.target(call)
        if found["visibility"] != "shared":
            raise Refuse(403, "Only shared images have members.")
        members: JsonMap = found["_members"]
        if call.params.get("member", next(iter(members), None)) not in (*members, None):
            raise Refuse(404, f"{call.params['member']} is not a member of the image.")
        return members

    def _members(self, call: Call) -> Json:
        return {"members": [{"member_id": name, "status": status} for name, status in self._shared(call).items()]}

    def _add_member(self, call: Call) -> Json:
        self._own(call)
        if call.body["member"] in self._shared(call):
            raise Refuse(409, "The project is a member of the image already.")
        self._shared(call)[call.body["member"]] = "pending"
        return {"member_id": call.body["member"], "status": "pending"}

    def _answer_offer(self, call: Call) -> Json:
        if call.caller.project_id != call.params["member"]:
            require_admin(call.caller, "answering for another project")
        self._shared(call)[call.params["member"]] = call.body["status"]
        return {"member_id": call.params["member"], "status": call.body["status"]}

    def _remove_member(self, call: Call) -> None:
        self._own(call)
        del self._shared(call)[call.params["member"]]


class Glance(Service):
    type, name, root = "image", "glance", "/v2"
    root_in_catalog = False
    collections = [Images]

    def seed(self) -> None:
        ready = {"status": "active", "visibility": "public", "disk_format": "raw", "container_format": "bare"}
        for name in FIXTURES:
            self.world.of(Images).create(ADMIN, {"id": fixed_id(f"image:{name}"), "name": name, "size": 1024, **ready})
