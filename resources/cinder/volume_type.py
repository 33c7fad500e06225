"""OS::Cinder::VolumeType, and its encryption."""

from collections.abc import Iterable, Sequence

from stoker.resources.contract import Draft, Existing
from stoker.resources.markers import InDescription
from stoker.resources.nova.pairs import as_written, differences, set_extra_specs
from stoker.resources.outcomes import Failed, Gone
from stoker.resources.rest import SEEN, RestType
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap


class VolumeType(RestType):
    description = "A kind of volume. Making one takes an admin."
    service, path, envelope = "block-storage", "/types", "volume_type"
    marker = InDescription()
    wire = {"metadata": None, "projects": None}
    properties = {
        "name": Property("string", "The type's name.", required=True, update=True),
        "description": Property("string", "What the type is for.", update=True),
        "metadata": Property("map", "The type's extra specs.", update=True),
        "is_public": Property("boolean", "Whether all projects may use it.", default=True, update=True),
        "projects": Property(
            "list",
            "The projects that may use a private type.",
            default=[],
            update=True,
            items=Property("string", refers_to="keystone.project"),
        ),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        if properties["is_public"] is True and isinstance(properties["projects"], list) and properties["projects"]:
            yield 'Only a private volume type takes "projects".'

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"volume type {properties['name']}"]

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        specs = as_written(resource.properties.get("metadata"), found["extra_specs"])
        return super().from_wire(resource, found) | {"metadata": specs}

    async def create_body(self, resource: Draft) -> JsonMap:
        body = await super().create_body(resource)
        body["os-volume-type-access:is_public"] = body.pop("is_public")  # an update takes the short name
        return body

    async def search(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        return await super().search(resource, {"is_public": "None"})

    async def configure(self, resource: Existing) -> None:
        wanted, url = resource.properties, self.url(resource)
        await set_extra_specs(resource, self.service, f"{url}/extra_specs", wanted.get("metadata"))
        if not wanted["is_public"]:
            access = (await self.call(resource, "GET", f"{url}/os-volume-type-access"))["volume_type_access"]
            for verb, project in differences([entry["project_id"] for entry in access], wanted["projects"]):
                await self.call(resource, "POST", f"{url}/action", {f"{verb}ProjectAccess": {"project": project}})

    async def update(self, resource: Existing) -> None:
        await super().update(resource)
        await self.configure(resource)


class EncryptedVolumeType(RestType):
    """A type has at most one of these, so it goes by the type's id."""

    description = "How the volumes of a type are encrypted. Setting that takes an admin."
    service, path, envelope = "block-storage", "/types/{volume_type}/encryption", "encryption"
    properties = {
        "volume_type": Property("string", "The type to encrypt.", required=True, refers_to="cinder.vtype"),
        "provider": Property("string", "The format of the encryption, such as luks.", required=True, update=True),
        "control_location": Property(
            "string",
            "Whether Nova (front-end) or Cinder (back-end) does the work.",
            default="front-end",
            update=True,
            allowed=["front-end", "back-end"],
        ),
        "cipher": Property("string", "The algorithm.", update=True, allowed=["aes-xts-plain64", "aes-cbc-essiv"]),
        "key_size": Property("integer", "The length of the key, in bits.", update=True),
    }
    cleared = {"cipher": None}

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"encryption of the volume type {properties['volume_type']}"]

    def url(self, resource: Existing) -> str:
        return f"{self.collection_url(resource)}/provider"  # Cinder ignores the last part

    async def fetch(self, resource: Existing) -> JsonMap:
        if found := await self._shown(resource):
            return found
        raise Gone(f"The volume type {resource.id} has no encryption.")

    async def create(self, resource: Draft) -> str:
        if SEEN not in resource.data:
            if await self._shown(resource):
                raise Failed(f"The volume type {resource.properties['volume_type']} is encrypted already.")
            resource.data[SEEN] = []
            await resource.checkpoint()
        await self.call(resource, "POST", self.collection_url(resource), self.wrap(await self.create_body(resource)))
        return str(resource.properties["volume_type"])

    async def find(self, resource: Draft) -> Sequence[str]:
        return [resource.properties["volume_type"]] if SEEN in resource.data and await self._shown(resource) else []

    async def _shown(self, resource: Draft) -> JsonMap:
        try:
            return dict(await self.call(resource, "GET", self.collection_url(resource)))
        except Gone:
            return {}
