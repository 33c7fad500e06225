"""AWS::AutoScaling::LaunchConfiguration: what an instance group makes its members from."""

from collections.abc import Iterable
from urllib.parse import quote

from stoker.resources.aws.refusals import no_counterpart, unsupported
from stoker.resources.cloud import Cloud
from stoker.resources.contract import Existing, ResourceType
from stoker.resources.heat.instance_group import PAIR
from stoker.resources.outcomes import Failed, Gone, MustReplace
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap, select


async def like_server(cloud: Cloud, server_id: str) -> JsonMap:
    """The properties of an instance that is like this one."""
    try:
        server = (await cloud.get("compute", f"/servers/{quote(server_id, safe='')}"))["server"]
    except Gone as error:
        raise Failed(f"The server {server_id}, which instances are to be modelled on, does not exist.") from error
    found = {
        "ImageId": select(server, ("image", "id")),
        "InstanceType": select(server, ("flavor", "id")) or select(server, ("flavor", "original_name")),
        "KeyName": server.get("key_name"),
        "SecurityGroups": list(dict.fromkeys(group["name"] for group in server.get("security_groups", ()))),
    }
    return {name: value for name, value in found.items() if value}


EBS = {
    "DeleteOnTermination": Property("boolean", "Whether the volume goes with the instance.", default=True),
    "Iops": no_counterpart("number"),
    "SnapshotId": Property("string", "The snapshot that the volume is made from.", refers_to="cinder.snapshot"),
    "VolumeSize": Property("string", "Its size in GiB."),
    "VolumeType": no_counterpart("string"),
}
DEVICE = {
    "DeviceName": Property("string", "Where the instance sees it, such as vdb.", required=True),
    "Ebs": Property("map", "The volume.", fields=EBS),
    "NoDevice": no_counterpart("map"),
    "VirtualName": no_counterpart("string"),
}


def device_problems(properties: JsonMap) -> Iterable[str]:
    devices = properties.get("BlockDeviceMappings")
    for device in devices if isinstance(devices, list) else ():
        yield from unsupported(DEVICE, device)
        yield from unsupported(EBS, select(device, ("Ebs",)))
        if select(device, ("Ebs", "SnapshotId")) is None:
            yield "Each of BlockDeviceMappings needs Ebs, with a SnapshotId."


class LaunchConfiguration(ResourceType):
    description = "Describes the instances of a group. Any change makes a new one, which the group then rolls out."
    service = "compute"
    effects = False
    reference_echoes = True
    properties = {
        "ImageId": Property("string", "The image.", custom="glance.image"),
        "InstanceType": Property("string", "The flavor.", custom="nova.flavor"),
        "InstanceId": Property("string", "A server that supplies whatever is not given.", refers_to="nova.server"),
        "KeyName": Property("string", "The key pair.", custom="nova.keypair"),
        "UserData": Property("string", "What cloud-init is given."),
        "SecurityGroups": Property("list", "The security groups, by name."),
        "KernelId": no_counterpart("string"),
        "RamDiskId": no_counterpart("string"),
        "BlockDeviceMappings": Property("list", "Volumes for each instance.", items=Property("map", fields=DEVICE)),
        "NovaSchedulerHints": Property("list", "Hints for Nova's scheduler.", items=PAIR),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        yield from unsupported(self.properties, properties)
        if not properties.get("InstanceId") and not {"ImageId", "InstanceType"} <= properties.keys():
            yield "Give InstanceId, or else both ImageId and InstanceType."
        yield from device_problems(properties)

    async def observe(self, resource: Existing) -> JsonMap:
        """Notes what groups are to launch. It is here and not in `create`, so that an adopted one has it too."""
        if "launch" not in resource.data:
            given = dict(resource.properties)
            server = given.pop("InstanceId", None)
            model = await like_server(resource.cloud, server) if server else {}
            resource.data["launch"] = {"properties": model | given, "metadata": resource.metadata}
        return {}

    async def update(self, resource: Existing) -> None:
        if "launch" in resource.data and resource.metadata != resource.data["launch"]["metadata"]:
            raise MustReplace
