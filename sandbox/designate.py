"""Designate: zones and record sets. No name is ever served."""

from fnmatch import fnmatch

from stoker.sandbox.collection import Collection
from stoker.sandbox.service import Call, Caller, Refuse, Service
from stoker.schemas.values import Json, JsonMap


class Published(Collection):
    """Each change is PENDING until the name servers would have it."""

    create_status = update_status = delete_status = 202
    page_size = 20

    def handle_list(self, call: Call) -> Json:
        page = super().handle_list(call)
        links = {link["rel"]: link["href"] for link in page.pop(f"{self.table}_links", ())}
        return page | {"links": links}

    def matches(self, shown: JsonMap, name: str, wanted: list[str]) -> bool:
        return fnmatch(shown[name], wanted[0]) if name == "name" else super().matches(shown, name, wanted)

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        if len((found | changes)["description"] or "") > 160:
            raise Refuse(400, "The description is too long.", "invalid_object")
        found["status"] = "PENDING"
        self.later(found, status="ACTIVE")


class Zones(Published):
    table, path, required = "zones", "/zones", ("name",)
    methods = ("GET", "POST", "PATCH", "DELETE")
    defaults = {"type": "PRIMARY", "description": None, "masters": [], "serial": 0}
    updatable = ("email", "description", "ttl", "masters")

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if not new["name"].endswith(".") or not new.get("email" if new["type"] == "PRIMARY" else "masters"):
            raise Refuse(400, "A zone needs a name with a final dot, and an email or masters.", "invalid_object")
        if self.all(name=new["name"]):
            raise Refuse(409, "A zone has this name already.", "duplicate_zone")
        self.on_update(caller, new, new)
        new |= {"ttl": 3600, "email": "hostmaster@example.com"} | new

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        if changes.get("masters") if found["type"] == "PRIMARY" else changes.keys() & {"email", "ttl"}:
            raise Refuse(
                400, "Only a primary zone takes an email and a ttl, and it takes no masters.", "invalid_object"
            )
        super().on_update(caller, found, changes)
        found["serial"] += 1

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if any(other["name"].endswith(f".{found['name']}") for other in self.all()):
            raise Refuse(400, "The zones within this one must go first.", "zone_has_sub_zone")
        found["status"] = "PENDING"

    def vanish(self, found: JsonMap) -> None:
        super().vanish(found)
        for records in self.world.of(RecordSets).all(zone_id=found["id"]):
            self.world.of(RecordSets).vanish(records)


class RecordSets(Published):
    table, path, required = "recordsets", "/zones/{zone_id}/recordsets", ("name", "type", "records")
    defaults = {"ttl": None, "description": None}
    updatable = ("records", "description", "ttl")

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        zone = self.world.of(Zones).get(caller, new["zone_id"])
        if not f".{new['name']}".endswith(f".{zone['name']}"):
            raise Refuse(400, "The name is not within the zone.", "invalid_recordset_location")
        kinds = {other["type"] for other in self.all(zone_id=zone["id"], name=new["name"])}
        if "CNAME" in kinds or (new["type"] == "CNAME" and (kinds or new["name"] == zone["name"])):
            raise Refuse(400, "A CNAME shares its name with no other records.", "invalid_recordset_location")
        if new["type"] in kinds:
            raise Refuse(409, "The zone has such a record set already.", "duplicate_recordset")
        self.on_update(caller, new, {})

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        super().on_update(caller, found, changes)
        self.world.of(Zones).objects[found["zone_id"]]["serial"] += 1

    def delete(self, caller: Caller, found: JsonMap) -> None:
        """Unlike a zone, it is gone before the name servers have heard."""
        self.require_owner(caller, found)
        self.vanish(found)


class Designate(Service):
    type, name, root = "dns", "designate", "/v2"
    root_in_catalog = False
    collections = (Zones, RecordSets)

    def error_body(self, error: Refuse) -> Json:
        return {"code": error.status, "type": error.code, "message": str(error)}
