"""Subnet pools and address scopes."""

from stoker.sandbox.neutron.base import NAMED, NeutronCollection, block, invalid
from stoker.sandbox.service import Caller, Refuse
from stoker.schemas.values import JsonMap


class AddressScopes(NeutronCollection):
    table, path, envelope = "address_scopes", "/address-scopes", "address_scope"
    required, defaults = ("ip_version",), {"name": "", "shared": False}
    admin_fields, updatable = ("shared",), ("name", "shared")

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if self.others("subnetpools", address_scope_id=found["id"]):
            raise Refuse(409, f"Address scope {found['id']} is used by a subnet pool.", "AddressScopeInUse")


class SubnetPools(NeutronCollection):
    table, path, envelope = "subnetpools", "/subnetpools", "subnetpool"
    required, admin_fields = ("name", "prefixes"), ("shared", "is_default")
    references = {"address_scope_id": "address_scopes"}
    defaults = (
        NAMED
        | {"shared": False, "is_default": False}
        | dict.fromkeys(["address_scope_id", "default_quota", "default_prefixlen", "min_prefixlen", "max_prefixlen"])
    )
    updatable = defaults.keys() - {"shared", "tags"} | {"prefixes"}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        versions = {block(prefix).version for prefix in new["prefixes"]}
        if len(versions) != 1:
            raise invalid("A subnet pool needs prefixes of one IP version")
        new["ip_version"] = versions.pop()
        shortest, longest = (8, 32) if new["ip_version"] == 4 else (64, 128)
        new["min_prefixlen"] = new["min_prefixlen"] or shortest
        new["max_prefixlen"] = new["max_prefixlen"] or longest
        new["default_prefixlen"] = new["default_prefixlen"] or new["min_prefixlen"]

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        wider = [block(prefix) for prefix in (found | changes)["prefixes"]]
        for old in map(block, found["prefixes"]):
            if not any(old[0] in new and old[-1] in new for new in wider):
                message = "Illegal update to prefixes: Existing prefixes must be a subset of the new prefixes."
                raise Refuse(400, message, "IllegalSubnetPoolPrefixUpdate")

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if self.others("subnets", subnetpool_id=found["id"]):
            raise Refuse(
                400, "Unable to delete subnet pool: Subnet pool has existing allocations.", "SubnetPoolDeleteError"
            )

    def cut(self, pool_id: str, cidr: str | None, prefixlen: int | None) -> str:
        """The first free block that suits."""
        pool = self.objects[pool_id]
        length = block(cidr).prefixlen if cidr else int(prefixlen or pool["default_prefixlen"])
        if not pool["min_prefixlen"] <= length <= pool["max_prefixlen"]:
            raise Refuse(400, f"Unable to allocate subnet with prefix length {length}.", "PrefixSubnetAllocationError")
        taken = [block(subnet["cidr"]) for subnet in self.others("subnets", subnetpool_id=pool_id)]
        for whole in (block(prefix) for prefix in pool["prefixes"] if block(prefix).prefixlen <= length):
            for part in [block(cidr)] if cidr else whole.subnets(new_prefix=length):
                if part[0] in whole and not any(part.overlaps(other) for other in taken):
                    return str(part)
        raise Refuse(500, "Failed to allocate subnet: Insufficient prefix space.", "SubnetAllocationError")
