"""Limits on the speed of volumes, and the volume types to which they apply."""

from collections.abc import Iterable

from stoker.resources.contract import Draft, Existing
from stoker.resources.nova.pairs import as_specs, as_written, differences
from stoker.resources.rest import RestType
from stoker.resources.setting import Setting
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap

USUAL_CONSUMER = "back-end"
ASSOCIATED = "volume_types"  # in `data`: the types that this resource may have associated


class QoSSpecs(RestType):
    description = "Limits on the speed of volumes. Making them takes an admin."
    service, path, envelope, plural = "block-storage", "/qos-specs", "qos_specs", "qos_specs"
    properties = {
        "name": Property("string", "The name of this set of limits."),
        "specs": Property("map", 'The limits, and the "consumer" that enforces them.', required=True, update=True),
    }

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"QoS specs {properties['name']}"] if properties.get("name") else []

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        return as_specs(properties["specs"]) | {name: value for name, value in properties.items() if name != "specs"}

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        wanted, specs = resource.properties["specs"], found["specs"]
        if "consumer" in wanted or found["consumer"] != USUAL_CONSUMER:
            specs = specs | {"consumer": found["consumer"]}
        return {"name": found["name"], "specs": as_written(wanted, specs)}

    async def search(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        return await super().search(resource, {})

    async def update(self, resource: Existing) -> None:
        specs = as_specs(resource.properties["specs"])
        if dropped := sorted((await self.fetch(resource))["specs"].keys() - specs.keys()):
            await self.call(resource, "PUT", f"{self.url(resource)}/delete_keys", {"keys": dropped})
        await self.change(resource, {"consumer": USUAL_CONSUMER} | specs)


class QoSAssociation(Setting):
    description = "Applies QoS specs to volume types. That takes an admin."
    service = "block-storage"
    properties = {
        "qos_specs": Property("string", "The limits.", required=True, refers_to="cinder.qos_specs"),
        "volume_types": Property(
            "list",
            "The types to limit.",
            required=True,
            update=True,
            items=Property("string", refers_to="cinder.vtype"),
        ),
    }

    def claims(self, properties: JsonMap) -> Iterable[str]:
        kinds = properties["volume_types"]
        return [f"QoS specs of the volume type {kind}" for kind in kinds] if isinstance(kinds, list) else []

    async def configure(self, resource: Existing) -> None:
        await self._associate(resource, resource.properties["volume_types"])

    async def delete(self, resource: Existing) -> None:
        await self._associate(resource, [])

    async def live_properties(self, resource: Existing) -> JsonMap:
        present = await _associated(resource)
        return {"volume_types": [kind for kind in resource.properties["volume_types"] if kind in present]}

    async def _associate(self, resource: Existing, wanted: list[str]) -> None:
        """The specs may apply to further types, which are not ours to change."""
        earlier: list[str] = resource.data.get(ASSOCIATED) or resource.previous.get("volume_types", [])
        ours = resource.data[ASSOCIATED] = sorted({*earlier, *wanted})
        for verb, kind in differences([kind for kind in await _associated(resource) if kind in ours], wanted):
            await resource.checkpoint()  # Cinder makes this change on a GET, before which no lease is checked
            action = "associate" if verb == "add" else "disassociate"
            await resource.cloud.get("block-storage", f"{_specs_url(resource)}/{action}", query={"vol_type_id": kind})
        resource.data[ASSOCIATED] = wanted


def _specs_url(resource: Existing) -> str:
    return f"/qos-specs/{resource.properties['qos_specs']}"


async def _associated(resource: Existing) -> list[str]:
    listed = await resource.cloud.get("block-storage", f"{_specs_url(resource)}/associations")
    return [found["id"] for found in listed["qos_associations"]]
