"""OS::Cinder::VolumeAttachment. A volume may have several, so its id cannot serve as theirs."""

from collections.abc import Iterable
from contextlib import suppress

from stoker.resources.cinder import attaching
from stoker.resources.contract import Draft, Existing
from stoker.resources.neutron.links import RELEASED, SENT, Link
from stoker.resources.outcomes import Conflict, Gone
from stoker.schemas.properties import Property
from stoker.schemas.status import Action
from stoker.schemas.values import Json, JsonMap

PLACE = "place"  # in `data`, once an update has begun: the properties that were last asked of Nova


class VolumeAttachment(Link):
    description = "A volume, attached to a server."
    service = "block-storage"
    title = "volume attachment"
    properties = {
        "instance_uuid": Property("string", "The server's id.", required=True, update=True),
        "volume_id": Property("string", "The volume.", required=True, update=True, refers_to="cinder.volume"),
        "mountpoint": Property("string", "The device to ask for, which the hypervisor may ignore.", update=True),
    }

    def claims(self, properties: JsonMap) -> Iterable[str]:
        yield attaching.volume_claim(properties["volume_id"])
        if properties.get("mountpoint"):
            yield f"device {properties['mountpoint']} of {properties['instance_uuid']}"

    def reference(self, resource: Existing) -> Json:
        return resource.properties["volume_id"]

    async def is_linked(self, resource: Draft) -> bool:
        return await attaching.known_to_nova(resource.cloud, *_ends(resource))

    async def is_taken(self, resource: Draft) -> bool:
        """`link` has to look at the volume anyway, and an available one is attached to nothing."""
        with suppress(Gone):
            if (await attaching.show_volume(resource.cloud, _ends(resource)[1]))["status"] == "available":
                return False
        return await super().is_taken(resource)

    async def link(self, resource: Draft) -> None:
        server_id, volume_id = _ends(resource)
        volume = await attaching.show_volume(resource.cloud, volume_id)
        await attaching.ask_to_attach(resource.cloud, server_id, volume, device=_place(resource).get("mountpoint"))

    async def unlink(self, resource: Draft) -> None:
        await attaching.detach(resource, *_ends(resource))

    async def observe(self, resource: Existing) -> JsonMap:
        server_id, volume_id = _ends(resource)
        if resource.action is not Action.DELETE:
            attaching.require_attached(await attaching.show_volume(resource.cloud, volume_id), server_id)
        if resource.action is Action.CREATE:  # it is Nova that has just told Cinder so
            resource.data.pop(SENT, None)
            return {}
        return await super().observe(resource)

    async def update(self, resource: Existing) -> None:
        if resource.data.setdefault(PLACE, resource.previous) != resource.properties:
            await self.unlink(resource)
            resource.data[PLACE] = resource.properties
            await resource.checkpoint()
        await attaching.attach(resource, *_ends(resource), device=resource.properties.get("mountpoint"))

    async def delete(self, resource: Existing) -> None:
        try:
            if RELEASED in resource.data or await attaching.nova_lets_go(resource, *_ends(resource)):
                raise Gone
        except Conflict as error:
            # Nova detaches nothing from a server that is suspended or in ERROR, but deleting the server does.
            server = await resource.host.peer(_ends(resource)[0])
            if server and server.doomed:
                raise Gone from error
            raise

    async def attribute(self, resource: Existing, name: str) -> Json:
        try:
            return (await resource.cloud.get("compute", attaching.nova_path(*_ends(resource))))["volumeAttachment"]
        except Gone:
            return None


def _place(resource: Draft) -> JsonMap:
    return dict(resource.data.get(PLACE) or resource.properties)


def _ends(resource: Draft) -> tuple[str, str]:
    return _place(resource)["instance_uuid"], _place(resource)["volume_id"]
