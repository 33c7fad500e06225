"""What Sahara's collections have in common."""

from typing import ClassVar

from stoker.sandbox.collection import Collection
from stoker.sandbox.service import Call, Caller, Refuse
from stoker.schemas.values import JsonMap


class SaharaCollection(Collection):
    envelope: ClassVar[str]
    owner = "tenant_id"
    create_status = update_status = 202

    def fields(self, call: Call) -> JsonMap:
        """Only answers have an envelope."""
        if not isinstance(call.body, dict) or self.envelope in call.body:
            raise Refuse(400, "The body must be the object itself.", "VALIDATION_ERROR")
        return call.body

    def not_found(self, object_id: str) -> Refuse:
        return Refuse(404, f"Object with {{'id': '{object_id}'}} not found", "NOT_FOUND")

    def matches(self, shown: JsonMap, name: str, wanted: list[str]) -> bool:
        return wanted[0] in shown["name"] if name == "name" else super().matches(shown, name, wanted)

    def check(self, caller: Caller, fields: JsonMap) -> None:
        """Refuse what is wrong with a new or changed object."""

    def users(self, found: JsonMap) -> list[str]:
        """The names or ids of the objects that keep this one from being deleted."""
        return []

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        twins = self.all(name=new["name"], tenant_id=new["tenant_id"])
        if any(twin["id"] != new["id"] for twin in twins):
            raise Refuse(400, f"The {self.envelope} name '{new['name']}' already exists", "NAME_ALREADY_EXISTS")
        self.check(caller, new)

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        if found.get("is_protected") and changes.get("is_protected") is not False:
            raise Refuse(400, f"The {self.envelope} is marked as protected", "UPDATE_FAILED")
        SaharaCollection.on_create(self, caller, found | changes)

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if found.get("is_protected"):
            raise Refuse(400, f"The {self.envelope} is marked as protected", "DELETION_FAILED")
        if users := self.users(found):
            raise Refuse(400, f"The {self.envelope} {found['id']} is in use by {', '.join(users)}", "INVALID_REFERENCE")
