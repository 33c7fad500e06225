"""What Neutron's collections have in common: tags, `value_specs`, statuses, and deletes that something blocks."""

import ipaddress
from collections.abc import Iterable, Sequence
from typing import ClassVar

from stoker.resources.contract import Draft, Existing
from stoker.resources.markers import InDescription, Marker
from stoker.resources.outcomes import Conflict
from stoker.resources.rest import RestType, States
from stoker.schemas.properties import Attribute, Property, Schema
from stoker.schemas.values import UNKNOWN, Json, JsonMap

NETWORK = "network"
MARKER = InDescription(filtered=True)
# DOWN is no fault: it is how a port stays until something is plugged into it.
STATES = States(ready={"ACTIVE", "DOWN"}, busy={"BUILD", "ALLOCATING"}, error={"ERROR", "DEGRADED"})
SELF_CLEARING = ("network:dhcp", "network:distributed")  # ports that Neutron removes along with their network

NAME = Property("string", "Its name. Left out, one is made from the names of the stack and the resource.", update=True)
DESCRIPTION = Property("string", "A note about it.", update=True)
NAMED = {"name": NAME, "description": DESCRIPTION}
ADMIN_STATE = Property("boolean", "Whether it is switched on.", default=True, update=True)
OWNER = Property("string", "The project that owns it, which only an administrator may choose.")
TAGS = Property("list", "Its tags.", update=True, items=Property("string"))
VALUE_SPECS = Property("map", "Further fields, sent to Neutron as they are.", default={}, update=True)
QOS_POLICY = Property("string", "The QoS policy that applies.", update=True, refers_to="neutron.qos_policy")
ROUTE = Property(
    "map",
    fields={
        "destination": Property("string", "The block of addresses to reach.", required=True, custom="net_cidr"),
        "nexthop": Property("string", "The address to send through.", required=True, custom="ip_addr"),
    },
)


class NeutronType(RestType):
    service: ClassVar[str] = NETWORK
    marker: ClassVar[Marker] = MARKER
    shared_polls: ClassVar[bool] = True
    id_filter: ClassVar[str | None] = "id"
    set_once: ClassVar[Sequence[str]] = ()  # fields that Heat's schema lets change, and that Neutron may not

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        return super().to_wire(resource, plain_fields(self, properties)) | (properties.get("value_specs") or {})

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        specs = {name: found.get(name, value) for name, value in resource.properties.get("value_specs", {}).items()}
        return super().from_wire(resource, found) | {"value_specs": specs}

    async def create_body(self, resource: Draft) -> JsonMap:
        """An empty reference is left out: the field may belong to an extension that this cloud lacks."""
        references = {self.wire.get(name, name) for name, declared in self.properties.items() if declared.refers_to}
        body = await super().create_body(resource)
        return {field: value for field, value in body.items() if value is not None or field not in references}

    async def update_body(self, resource: Existing) -> JsonMap:
        """Neutron refuses some fields even with the value that they have, as a rollback would send them."""
        body = await super().update_body(resource)
        if doubtful := body.keys() & {*self.set_once, *resource.properties.get("value_specs", ())}:
            found = await self.fetch(resource)
            body = {name: value for name, value in body.items() if name not in doubtful or not _has(found, name, value)}
        return body

    def keeps_marker(self, body: JsonMap) -> bool:
        """Other tools read a description that a template wrote. Once the id is stored, it is given back unmarked."""
        return super().keeps_marker(body) and not (body["description"] and "description" in self.properties)

    async def configure(self, resource: Existing) -> None:
        if resource.properties.get("description") and self.properties["description"].update:
            await self.change(resource, {"description": resource.properties["description"]})
        if resource.properties.get("tags"):
            await self._set_tags(resource)

    async def update(self, resource: Existing) -> None:
        await super().update(resource)
        if "tags" in resource.changed:
            await self._set_tags(resource)

    async def delete(self, resource: Existing) -> None:
        try:
            await super().delete(resource)
        except Conflict as error:
            query = self.users(resource)
            ports = await resource.cloud.list(NETWORK, "/ports", "ports", query=query) if query else []
            if blockers := [port for port in ports if port["device_owner"] not in SELF_CLEARING]:
                raise Conflict(f"The {self.title} is still used by {named('port', blockers)}. {error}") from error
            raise

    def users(self, resource: Existing) -> JsonMap | None:
        """The filter for the ports that keep this object from being deleted."""
        return None

    async def live_properties(self, resource: Existing) -> JsonMap:
        """Neutron reorders lists and fills in what a template left open. Neither is drift."""
        live = await super().live_properties(resource)
        wanted = resource.properties
        return {name: wanted[name] if satisfies(value, wanted[name]) else value for name, value in live.items()}

    async def _set_tags(self, resource: Existing) -> None:
        tags = list(dict.fromkeys(resource.properties.get("tags", ())))
        await self.call(resource, "PUT", f"{self.url(resource)}/tags", {"tags": tags})


def echoed(schema: Schema) -> dict[str, Attribute]:
    """An attribute for each property, and the owner."""
    same = {name: Attribute(each.type, each.description, secret=each.secret) for name, each in schema.items()}
    return same | {"tenant_id": Attribute("string", "The project that owns it.")}


def plain_fields(kind: RestType, properties: JsonMap) -> JsonMap:
    """Without the properties that are not fields. An empty reference is none."""
    return {
        name: None if value == "" and kind.properties[name].refers_to else value
        for name, value in properties.items()
        if name not in ("tags", "value_specs")
    }


def _has(found: JsonMap, field: str, value: Json) -> bool:
    return field in found and (found[field] == value or str(found[field]) == value)


def satisfies(live: Json, wanted: Json) -> bool:
    if isinstance(wanted, dict) and isinstance(live, dict):
        return all(satisfies(live.get(key), value) for key, value in wanted.items())
    if isinstance(wanted, list) and isinstance(live, list):
        covered = all(any(satisfies(have, want) for have in live) for want in wanted)
        return covered and len(live) <= len(wanted)
    return bool(live == wanted or str(live) == wanted or (live is None and wanted == ""))


def named(kind: str, objects: Sequence[JsonMap]) -> str:
    """Such as "port 1b0… (web, compute:nova)", for a reason that a user must act on."""

    def one(found: JsonMap) -> str:
        details = ", ".join(filter(None, map(found.get, ("name", "cidr", "device_owner"))))
        return f"{kind} {found['id']}" + (f" ({details})" if details else "")

    return ", ".join(map(one, objects[:5])) + (f" and {len(objects) - 5} more" if len(objects) > 5 else "")


def given(properties: JsonMap, *names: str) -> list[str]:
    """Which of these are known to have a value. One that is unknown may yet turn out to have none."""
    return [name for name in names if properties.get(name) not in (None, "", [], UNKNOWN)]


def conflicts(properties: JsonMap, *names: str) -> Iterable[str]:
    if len(together := given(properties, *names)) > 1:
        yield f"Give only one of these: {', '.join(together)}."


def needs_one(properties: JsonMap, *names: str) -> Iterable[str]:
    if not any(properties.get(name) for name in names):
        yield f"Give at least one of these: {', '.join(names)}."


def block_claims(cidr: Json, place: str) -> list[str]:
    """Blocks that share an end overlap, as a block does with the one that it grows or shrinks to."""
    if not cidr or not isinstance(cidr, str):
        return []
    block = ipaddress.ip_network(cidr, strict=False)
    return [f"block with {end} in {place}" for end in (block.network_address, block.broadcast_address)]


def entries(value: Json) -> list[JsonMap]:
    """The maps in a list that may be, or hold, something not known yet."""
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def addresses_to_wire(addresses: Sequence[JsonMap]) -> list[JsonMap]:
    pairs = ({"subnet_id": each.get("subnet"), "ip_address": each.get("ip_address")} for each in addresses)
    return [kept for pair in pairs if (kept := {key: value for key, value in pair.items() if value})]


def addresses_from_wire(addresses: Sequence[JsonMap]) -> list[JsonMap]:
    return [{"subnet": each["subnet_id"], "ip_address": each["ip_address"]} for each in addresses]


async def ever_asked(resource: Draft, key: str, wanted: Sequence[Json], before: Sequence[Json] = ()) -> list[Json]:
    """The entries of a shared list that are ours to remove: all that were asked for, even by an update that failed.

    The caller sets `data[key]` to `wanted` once the others are gone.
    """
    known = resource.data.get(key, [])
    asked = known + [entry for entry in [*before, *wanted] if entry not in known]
    if asked != known:
        resource.data[key] = asked
        await resource.checkpoint()
    return list(asked)
