"""The registration of a Glance image with Sahara, which keeps it in the image's own properties."""

from collections.abc import Hashable, Iterable

from stoker.resources.cloud import Refused
from stoker.resources.contract import Draft, Existing
from stoker.resources.outcomes import Gone
from stoker.resources.sahara.base import DESCRIPTION, SaharaType, registered
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap


class ImageRegistry(SaharaType):
    description = "Makes an image usable for Sahara's nodes. Its id is the image's."
    path, envelope = "/images", "image"
    wire = {"image": "id"}
    properties = {
        "image": Property("string", "The image to register.", required=True, refers_to="glance.image"),
        "username": Property("string", "The account that Sahara logs in to.", required=True, update=True),
        "description": DESCRIPTION,
        "tags": Property(
            "list", "The plug-ins and versions that it suits.", default=[], update=True, items=Property("string")
        ),
    }

    def provides(self, properties: JsonMap) -> Iterable[Hashable]:
        return [registered(properties.get("image"))]

    async def create(self, resource: Draft) -> str:
        image: str = resource.properties["image"]
        body = {name: resource.properties[name] for name in ("username", "description")}
        await self.call(resource, "POST", f"{self.path}/{image}", self.marker.stamp(body, resource.token))
        return image

    async def configure(self, resource: Existing) -> None:
        if tags := resource.properties["tags"]:
            await self.call(resource, "POST", f"{self.url(resource)}/tag", {"tags": tags})

    async def update(self, resource: Existing) -> None:
        await self.create(resource)
        await self.configure(resource)
        stale = [tag for tag in (await self.fetch(resource))["tags"] if tag not in resource.properties["tags"]]
        if stale and "tags" in resource.changed:
            await self.call(resource, "POST", f"{self.url(resource)}/untag", {"tags": stale})

    async def fetch(self, resource: Existing) -> JsonMap:
        try:
            found = await super().fetch(resource)
        except Refused as error:
            if error.code == "IMAGE_NOT_REGISTERED":
                raise Gone(str(error)) from error
            raise
        return {field: value for field, value in found.items() if field != "metadata"}  # a copy, marker and all

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        """Tags have no order."""
        wanted = resource.properties["tags"]
        return super().from_wire(resource, found | ({"tags": wanted} if set(found["tags"]) == set(wanted) else {}))
