"""Volumes on Cinder, and buckets on Swift."""

from stoker.resources.aws.facade import Facade, pairs
from stoker.resources.cinder import attachment, volume
from stoker.resources.contract import Draft, Existing
from stoker.resources.heat.instance_group import PAIR
from stoker.resources.swift.container import PLACES, Container
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap


class Volume(Facade):
    description = "A Cinder volume."
    service, behind = "block-storage", volume.Volume()
    holds_data = True
    counterparts = {"AvailabilityZone": "availability_zone", "Size": "size", "SnapshotId": "backup_id"}
    properties = {
        "AvailabilityZone": Property("string", "The zone that holds it.", required=True, immutable=True),
        "Size": Property("integer", "In GiB.", immutable=True, range=(1, None)),
        "SnapshotId": Property("string", "A Cinder backup to fill it from.", immutable=True, refers_to="cinder.backup"),
        "Tags": Property("list", "The volume's metadata.", immutable=True, items=PAIR),
    }

    def reshaped(self, known: JsonMap) -> JsonMap:
        return {"metadata": pairs(known.get("Tags", ()))}

    async def snapshot(self, resource: Existing) -> None:
        await self.behind.snapshot(self.inner(resource))

    async def delete_snapshot(self, resource: Existing) -> None:
        await self.behind.delete_snapshot(self.inner(resource))

    def restored(self, properties: JsonMap, data: JsonMap) -> JsonMap:
        backup = self.behind.restored({}, data).get("backup_id")
        return properties | {"SnapshotId": backup} if backup else properties


class VolumeAttachment(Facade):
    description = "A Cinder volume, attached to a server."
    service, behind = "block-storage", attachment.VolumeAttachment()
    counterparts = {"InstanceId": "instance_uuid", "VolumeId": "volume_id", "Device": "mountpoint"}
    properties = {
        "InstanceId": Property("string", "The server.", required=True, immutable=True, refers_to="nova.server"),
        "VolumeId": Property("string", "The volume.", required=True, immutable=True, refers_to="cinder.volume"),
        "Device": Property("string", "The device to ask for.", required=True, immutable=True, pattern="/dev/vd[b-z]"),
    }


class Bucket(Facade):
    description = "A Swift container."
    service, behind = "object-store", Container()
    holds_data = True
    counterparts = {}
    properties = {
        "AccessControl": Property(
            "string",
            "Public ones let anyone read, and ReadWrite lets any user write. AuthenticatedRead lets every user of the "
            "project read. The rest keep it to the owners of the project's account.",
            allowed=(
                *("Private", "PublicRead", "PublicReadWrite"),
                *("AuthenticatedRead", "BucketOwnerRead", "BucketOwnerFullControl"),
            ),
        ),
        "WebsiteConfiguration": Property(
            "map",
            "Serves it as a static site.",
            fields={
                "IndexDocument": Property("string", "The object that stands for a folder."),
                "ErrorDocument": Property("string", "The ending of the names of the error pages."),
            },
        ),
        "Tags": Property("list", "Kept in the container's metadata.", items=PAIR),
    }
    attributes = {name: PLACES[name] for name in ("DomainName", "WebsiteURL")}

    def reshaped(self, known: JsonMap) -> JsonMap:
        site, access = known.get("WebsiteConfiguration", {}), known.get("AccessControl", "")
        metadata = {"Web-Index": site.get("IndexDocument"), "Web-Error": site.get("ErrorDocument")}
        metadata |= {f"S3-Tag-{key}": value for key, value in pairs(known.get("Tags", ())).items()}
        return {
            "X-Container-Meta": {key: value for key, value in metadata.items() if value},
            "X-Container-Read": ".r:*" if access.startswith("Public") else None,
            "X-Container-Write": "*:*" if access == "PublicReadWrite" else None,
        }

    def shown(self, resource: Existing, attributes: JsonMap) -> JsonMap:
        return {name: attributes[name] for name in self.attributes}

    async def create(self, resource: Draft) -> str:
        inner = self.inner(resource)
        if resource.properties.get("AccessControl") == "AuthenticatedRead":
            inner.properties["X-Container-Read"] = f"{(await resource.cloud.account()).project_id}:*"
        return await self.behind.create(inner)
