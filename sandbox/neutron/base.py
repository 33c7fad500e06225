"""What Neutron's collections share: strict fields, sharing between projects, quotas and tags."""

import ipaddress
from collections.abc import Collection as Names
from typing import ClassVar

from stoker.sandbox.collection import Collection
from stoker.sandbox.service import Call, Caller, Refuse, require_admin
from stoker.schemas.values import Json, JsonMap

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
Block = ipaddress.IPv4Network | ipaddress.IPv6Network
NAMED: JsonMap = {"name": "", "description": "", "tags": []}


def invalid(message: str) -> Refuse:
    return Refuse(400, f"Invalid input for operation: {message}.", "InvalidInput")


def address(text: str) -> Address:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        raise Refuse(400, f"'{text}' is not a valid IP address.", "HTTPBadRequest") from None


def block(text: str) -> Block:
    try:
        return ipaddress.ip_network(text, strict=False)
    except ValueError:
        raise Refuse(400, f"'{text}' is not a valid IP subnet.", "HTTPBadRequest") from None


class NeutronCollection(Collection):
    """`defaults` and `required` together name every field that a create may hold."""

    admin_fields: ClassVar[Names[str]] = ()  # only an administrator may set them to anything but their default
    references: ClassVar[dict[str, str]] = {}  # a field, and the table of the object that it names

    def visible(self, caller: Caller, found: JsonMap) -> bool:
        return self.owns(caller, found) or bool(found.get("shared")) or self.granted(caller, found)

    def granted(self, caller: Caller, found: JsonMap) -> bool:
        grants = self.world.tables["rbac_policies"].values()
        return any(
            each["object_id"] == found["id"] and each["target_tenant"] in ("*", caller.project_id) for each in grants
        )

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        return super().view(found) | {"tenant_id": found.get("project_id")}

    def create(self, caller: Caller, fields: JsonMap) -> JsonMap:
        fields = {"project_id" if name == "tenant_id" else name: value for name, value in fields.items()}
        known = {*self.defaults, *self.required, "project_id", "id"}
        if unknown := [name for name in fields if name not in known and not name.startswith("_")]:
            raise Refuse(400, f"Unrecognized attribute(s) '{', '.join(unknown)}'", "HTTPBadRequest")
        self._check(caller, {name: value for name, value in fields.items() if value != self.defaults.get(name)})
        project = fields.get("project_id", caller.project_id)
        limit = self.world.tables["network_quotas"].get(project, {}).get(self.envelope or "", -1)
        if limit >= 0 and len(self.all(project_id=project)) >= limit:
            raise Refuse(409, f"Quota exceeded for resources: ['{self.envelope}'].", "OverQuota")
        return super().create(caller, fields)

    def update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> JsonMap:
        self._check(caller, changes)
        return super().update(caller, found, changes)

    def vanish(self, found: JsonMap) -> None:
        super().vanish(found)
        self.sweep("rbac_policies", object_id=found["id"])

    def others(self, table: str, **fields: Json) -> list[JsonMap]:
        return self.world.collections[table].all(**fields)

    def sweep(self, table: str, **fields: Json) -> None:
        """Remove these objects of another table."""
        for found in self.others(table, **fields):
            self.world.collections[table].vanish(found)

    def add_routes(self) -> None:
        super().add_routes()
        if "tags" in self.defaults:
            self.service.route("PUT", f"{self.path}/{{id}}/tags", self._set_tags)

    def _set_tags(self, call: Call) -> Json:
        found = self.target(call)
        self.require_owner(call.caller, found)
        found["tags"] = sorted(call.body["tags"])
        return {"tags": found["tags"]}

    def _check(self, caller: Caller, fields: JsonMap) -> None:
        for name, value in fields.items():
            if name in self.admin_fields:
                require_admin(caller, f"setting {name} of a {self.envelope}")
            if name in ("name", "description") and (not isinstance(value, str) or len(value) > 255):
                raise Refuse(400, f"Invalid input for {name}: it must be text of 255 characters at most.")
            if name in self.references and value is not None:
                self.world.collections[self.references[name]].get(caller, value)
