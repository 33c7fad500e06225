"""Zones and record sets. A change is PENDING until the name servers have it."""

from collections.abc import Iterable

from stoker.resources.cloud.errors import Refused
from stoker.resources.contract import Draft, Existing
from stoker.resources.markers import InDescription
from stoker.resources.outcomes import Conflict, MustReplace
from stoker.resources.rest import RestType, States
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import UNKNOWN, Json, JsonMap, is_known

STATES = States(ready={"ACTIVE"}, busy={"PENDING"}, error={"ERROR"}, undeletable={"ERROR"}, gone={"DELETED"})
NOTE_LIMIT = 160
UNUSED_BY = {"PRIMARY": ("primaries",), "SECONDARY": ("email", "ttl")}  # Designate refuses them; its client drops them
SHARED = {
    "ttl": Property("integer", "The seconds for which answers may be cached.", update=True, range=(1, 2**31 - 1)),
    "description": Property("string", "A note about it.", update=True, length=(None, NOTE_LIMIT)),
}
RECORD_TYPES = (
    *("A", "AAAA", "CNAME", "MX", "SRV", "TXT", "SPF"),
    *("NS", "PTR", "SSHFP", "SOA", "CAA", "CERT", "NAPTR"),
)


class Zone(RestType):
    description = "A DNS zone."
    service, path, plural = "dns", "/zones", "zones"
    update_method = "PATCH"
    holds_data = True
    states = STATES
    marker = InDescription(limit=NOTE_LIMIT)
    wire = {"primaries": "masters"}
    cleared = {"ttl": 3600}  # Designate's own default
    properties = SHARED | {
        "name": Property("string", "The domain, with its final dot.", required=True, length=(None, 255)),
        "type": Property("string", "Whether it is kept here.", default="PRIMARY", allowed=("PRIMARY", "SECONDARY")),
        "email": Property("string", "Whom to write to about a primary zone.", update=True),
        "primaries": Property("list", "The servers that a secondary zone copies.", update=True, old_names=["masters"]),
        "attributes": Property("map", "Keys and values by which Designate chooses a pool."),
    }
    attributes = {"serial": Attribute("string", "The serial number of its SOA record.", live=True)}

    def validate(self, properties: JsonMap) -> Iterable[str]:
        needed = "email" if properties["type"] == "PRIMARY" else "primaries"
        if properties["type"] is not UNKNOWN and not properties.get(needed):
            yield f"A {properties['type']} zone needs {needed}."

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"DNS zone {properties['name']}".lower()]

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        unused = UNUSED_BY[resource.properties["type"]]
        return super().to_wire(resource, {name: properties[name] for name in properties if name not in unused})

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        return {name: found[name] for name in ("ttl", "description", "email") if name not in UNUSED_BY[found["type"]]}

    def attribute_of(self, resource: Existing, found: JsonMap, name: str) -> Json:
        return str(found[name])

    async def delete(self, resource: Existing) -> None:
        try:
            await super().delete(resource)
        except Refused as error:
            if error.code == "zone_has_sub_zone":  # which may be on its way out too
                raise Conflict(str(error)) from error
            raise


class RecordSet(RestType):
    description = "The records of one name and one type in a zone."
    service, path, plural = "dns", "/zones/{zone}/recordsets", "recordsets"
    title = "record set"
    states = STATES
    marker = InDescription(limit=NOTE_LIMIT, identity=("type",))  # `search` adds the name
    generated_name = None
    properties = SHARED | {
        "zone": Property("string", "The zone.", required=True, refers_to="designate.zone"),
        "name": Property("string", "Without a final dot, it is within the zone. Left out, the zone.", length=(0, 255)),
        "type": Property("string", "The type of the records.", required=True, allowed=RECORD_TYPES),
        "records": Property("list", "Each as it is written in a zone file.", required=True, update=True),
    }

    def claims(self, properties: JsonMap) -> Iterable[str]:
        """A CNAME shares its name with nothing."""
        kinds = RECORD_TYPES if properties["type"] == "CNAME" else [properties["type"]]
        return [f"{kind} records of {properties.get('name', '')} in {properties['zone']}".lower() for kind in kinds]

    def replaced_by(self, changed: frozenset[str], old: JsonMap, new: JsonMap) -> Iterable[str]:
        """Only the zone's name can tell whether "www" and "www.example." are the same, so `update` decides."""
        respelt = _may_be_same(old.get("name", ""), new.get("name", ""))
        return super().replaced_by(changed - {"name"} if respelt else changed, old, new)

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        wanted = resource.properties.get("records", [])
        records = wanted if set(map(str, wanted)) == set(found["records"]) else found["records"]
        return {"ttl": found["ttl"], "description": found["description"], "records": records}

    async def create_body(self, resource: Draft) -> JsonMap:
        return await super().create_body(resource) | {"name": await self._whole_name(resource)}

    async def update(self, resource: Existing) -> None:
        if "name" in resource.changed:
            found = await self.fetch(resource)
            if found["name"].lower() != (await self._whole_name(resource)).lower():
                raise MustReplace
        await super().update(resource)

    async def search(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        """In a filter, the star of a wildcard record matches other names too."""
        name = await self._whole_name(resource)
        listed = await super().search(resource, query | {"name": name})
        return [found for found in listed if found["name"].lower() == name.lower()]

    async def _whole_name(self, resource: Draft) -> str:
        name: str = resource.properties.get("name", "")
        if name.endswith("."):
            return name
        zone = await self.call(resource, "GET", self.collection_url(resource, "/zones/{zone}"))
        return f"{name}.{zone['name']}".removeprefix(".")


def _may_be_same(first: Json, second: Json) -> bool:
    if not is_known([first, second]):
        return False
    short, long = sorted((first.lower(), second.lower()), key=len)
    return short == long or (long.endswith(".") and (not short or long.startswith(f"{short}.")))
