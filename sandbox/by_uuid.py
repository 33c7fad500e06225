"""What Ironic, Magnum and Zun share: the id is shown as "uuid", and a list is strict and ends in "next"."""

from collections.abc import Collection as Names
from typing import ClassVar

from stoker.sandbox.collection import PAGING, Collection
from stoker.sandbox.service import Call, Refuse
from stoker.schemas.values import Json, JsonMap


class ByUuid(Collection):
    methods: ClassVar[Names[str]] = ("GET", "POST", "PATCH", "DELETE")
    filters: ClassVar[Names[str]] = ()
    json_patch: ClassVar[bool] = True

    def fields(self, call: Call) -> JsonMap:
        if call.method == "PATCH" and self.json_patch:
            return {step["path"][1:]: step["value"] for step in call.body}
        return super().fields(call)

    def reply(self, found: JsonMap, call: Call) -> JsonMap:
        return _renamed(self.view(found, call))

    def handle_list(self, call: Call) -> Json:
        if unknown := call.query.keys() - PAGING - set(self.filters):
            raise Refuse(400, f"The list has no filter {min(unknown)}.")
        key = self.plural or self.table
        page = super().handle_list(call)
        following = {link["rel"]: link["href"] for link in page.get(f"{key}_links", ())}
        return {key: [*map(_renamed, page[key])], **following}


def _renamed(shown: JsonMap) -> JsonMap:
    return {"uuid" if key == "id" else key: value for key, value in shown.items()}
