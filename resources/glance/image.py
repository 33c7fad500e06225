"""OS::Glance::WebImage. Glance does the download, under its own rules for addresses."""

from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import quote

from stoker.resources.cloud import Refused
from stoker.resources.contract import Draft, Existing
from stoker.resources.markers import ChosenId
from stoker.resources.nova.pairs import as_text, differences
from stoker.resources.outcomes import Failed, Gone, NotYet
from stoker.resources.rest import RestType, States
from stoker.schemas.properties import Property
from stoker.schemas.status import Action
from stoker.schemas.values import UNKNOWN, JsonMap

PATCH = {"Content-Type": "application/openstack-images-v2.1-json-patch"}
IMPORTING = "os_glance_importing_to_stores"  # there from the start of an import, and empty after it
UUID = "^([0-9a-fA-F]){8}-([0-9a-fA-F]){4}-([0-9a-fA-F]){4}-([0-9a-fA-F]){4}-([0-9a-fA-F]){12}$"
DISK_FORMATS = ["ami", "ari", "aki", "vhd", "vhdx", "vmdk", "raw", "qcow2", "vdi", "iso", "ploop"]
CONTAINER_FORMATS = ["ami", "ari", "aki", "bare", "ovf", "ova", "docker"]
AMAZON_FORMATS = {"ami", "ari", "aki"}


class WebImage(RestType):
    description = "An image that Glance downloads from a URL."
    service, path = "image", "/images"
    marker = ChosenId()
    states = States(
        ready={"active", "deactivated"},
        busy={"queued", "saving", "uploading", "importing"},
        error={"killed"},
        gone={"deleted", "pending_delete"},
    )
    wire = dict.fromkeys(["location", "active", "members", "extra_properties"])
    properties = {
        "name": Property("string", "The image's name."),
        "id": Property("string", "The image's id, by default a new UUID. Glance never takes one twice."),
        "location": Property("string", "The URL of the image's data.", required=True),
        "disk_format": Property("string", "The format of the disk.", required=True, allowed=DISK_FORMATS),
        "container_format": Property("string", "What the disk is packed in.", required=True, allowed=CONTAINER_FORMATS),
        "min_disk": Property("integer", "The GiB of disk that it needs.", default=0, range=(0, None)),
        "min_ram": Property("integer", "The MiB of memory that it needs.", default=0, range=(0, None)),
        "protected": Property("boolean", "Whether Glance refuses to delete it.", default=False, update=True),
        "tags": Property("list", "The image's tags.", update=True),
        "architecture": Property("string", "The processor that it runs on.", update=True),
        "os_distro": Property("string", "Its operating system.", update=True),
        "os_version": Property("string", "The version of its operating system.", update=True),
        "kernel_id": Property("string", "The image that holds its kernel.", update=True, pattern=UUID),
        "ramdisk_id": Property("string", "The image that holds its RAM disk.", update=True, pattern=UUID),
        "owner": Property("string", "The id of the project that owns it.", update=True),
        "extra_properties": Property("map", "Further keys and values.", default={}, update=True),
        "visibility": Property(
            "string",
            "Who may use it.",
            default="private",
            update=True,
            allowed=["public", "private", "community", "shared"],
        ),
        "active": Property("boolean", "Whether its data may be read.", default=True, update=True),
        "members": Property("list", "The ids of the projects that share it.", update=True, items=Property("string")),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        formats = {properties["disk_format"], properties["container_format"]}
        if len(formats) > 1 and formats & AMAZON_FORMATS and UNKNOWN not in formats:
            yield "If either of disk_format and container_format is ami, ari or aki, the other must be the same."
        if properties.get("members") not in (None, [], UNKNOWN) and properties["visibility"] not in ("shared", UNKNOWN):
            yield 'Only an image whose visibility is "shared" has members.'

    @property
    def title(self) -> str:
        return "image"

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        return as_text(properties.get("extra_properties")) | super().to_wire(resource, properties)

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        live, tags = super().from_wire(resource, found), resource.properties.get("tags", [])
        extras = resource.properties["extra_properties"]
        present = {key: found[key] for key in extras if key in found}
        removed = dict.fromkeys(self.to_wire(resource, resource.properties).keys() & self.properties.keys())
        return (
            removed
            | live
            | {
                "tags": tags if set(tags) == set(found["tags"]) else found["tags"],
                "extra_properties": extras if as_text(extras) == present else present,
                "active": found["status"] != "deactivated",
            }
        )

    def judge(self, resource: Existing, found: JsonMap) -> None:
        """A download that fails leaves the image queued, as if none had been asked for."""
        # Only a Glance with several stores notes the failure. Any drops its lock on the image when the task ends.
        ended = found.get("os_glance_failed_import") or (IMPORTING in found and "os_glance_import_task" not in found)
        if resource.action is not Action.DELETE and found["status"] == "queued" and ended:
            raise Failed("Glance could not download the image.")
        super().judge(resource, found)

    async def search(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        """By id, since a list leaves out a community image that was made for another owner."""
        with suppress(Gone):
            return [await self.call(resource, "GET", f"{self.path}/{quote(query['id'], safe='')}")]
        return []

    async def configure(self, resource: Existing) -> None:
        found = await self.fetch(resource)
        if found["status"] == "queued" and IMPORTING not in found:
            if resource.progress.get("importing"):
                raise NotYet("The image awaits its download")
            method = {"name": "web-download", "uri": resource.properties["location"]}
            await self.call(resource, "POST", f"{self.url(resource)}/import", {"method": method})
            resource.progress["importing"] = True
            found = await self.fetch(resource)
        self.judge(resource, found)
        await self._offer(resource, found)

    async def update(self, resource: Existing) -> None:
        found = await self.fetch(resource)
        wanted: JsonMap = {"tags": []} | self.to_wire(resource, resource.properties)
        dropped = self.to_wire(resource, resource.previous).keys() - wanted.keys() - {"owner"}
        steps = [{"op": "remove", "path": _pointer(name)} for name in sorted(dropped & found.keys())]
        steps += [{"op": "add", "path": _pointer(n), "value": wanted[n]} for n in wanted if found.get(n) != wanted[n]]
        if steps:
            await resource.cloud.patch(self.service, self.url(resource), steps, headers=PATCH)
        await self._offer(resource, found)

    async def _offer(self, resource: Existing, found: JsonMap) -> None:
        wanted, url = resource.properties, self.url(resource)
        if wanted["active"] != (found["status"] == "active"):
            await self.call(resource, "POST", f"{url}/actions/{'reactivate' if wanted['active'] else 'deactivate'}")
        if wanted["visibility"] != "shared":
            return
        present = [member["member_id"] for member in (await self.call(resource, "GET", f"{url}/members"))["members"]]
        for verb, project in differences(present, wanted.get("members", ())):
            if verb == "remove":
                await self.call(resource, "DELETE", f"{url}/members/{project}")
                continue
            await self.call(resource, "POST", f"{url}/members", {"member": project})
            with suppress(Refused):  # only an admin may accept for the member, who can use the image by id anyway
                await self.call(resource, "PUT", f"{url}/members/{project}", {"status": "accepted"})


def _pointer(name: str) -> str:
    return "/" + name.replace("~", "~0").replace("/", "~1")
