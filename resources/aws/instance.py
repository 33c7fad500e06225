"""AWS::EC2::Instance: a Nova server under CloudFormation's names."""

import json
from collections.abc import Hashable, Iterable

from stoker.resources.aws.facade import Facade, pairs
from stoker.resources.aws.launch_configuration import DEVICE, device_problems
from stoker.resources.aws.refusals import no_counterpart
from stoker.resources.contract import Existing
from stoker.resources.heat.instance_group import PAIR
from stoker.resources.neutron.base import conflicts
from stoker.resources.nova.server import Server
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import JsonMap, is_known

SERVER = Server()
ADDRESSES = ("PrivateIp", "PublicIp", "PrivateDnsName", "PublicDnsName")
REFUSED = {
    **dict.fromkeys(("DisableApiTermination", "KernelId", "RamDiskId"), no_counterpart("string")),
    **dict.fromkeys(("PlacementGroupName", "PrivateIpAddress", "Tenancy"), no_counterpart("string")),
    **dict.fromkeys(("Monitoring", "SourceDestCheck"), no_counterpart("boolean")),
}
VOLUME = {
    "Device": Property("string", "Where the instance sees it, such as /dev/vdb.", required=True),
    "VolumeId": Property("string", "The volume.", required=True, refers_to="cinder.volume"),
}


def _networks(properties: JsonMap) -> list[JsonMap]:
    if interfaces := properties.get("NetworkInterfaces"):
        entries = [each if isinstance(each, dict) else {"NetworkInterfaceId": each} for each in interfaces]
        entries.sort(key=lambda entry: int(entry.get("DeviceIndex", 0)))
        return [{"port": entry["NetworkInterfaceId"]} for entry in entries]
    return [{"subnet": properties["SubnetId"]}] if properties.get("SubnetId") else []


def _devices(properties: JsonMap) -> Iterable[JsonMap]:
    for volume in properties.get("Volumes", ()):
        yield {"device_name": volume["Device"], "volume_id": volume["VolumeId"]}
    for device in properties.get("BlockDeviceMappings", ()):
        ebs = device["Ebs"]
        yield {
            "device_name": device["DeviceName"],
            "snapshot_id": ebs["SnapshotId"],
            "volume_size": ebs.get("VolumeSize"),
            "delete_on_termination": ebs["DeleteOnTermination"],
        }


def _hints(properties: JsonMap) -> JsonMap:
    """A key that is repeated gives a list."""
    hints: dict[str, list[str]] = {}
    for hint in properties.get("NovaSchedulerHints", ()):
        hints.setdefault(hint["Key"], []).append(hint["Value"])
    return {key: values if len(values) > 1 else values[0] for key, values in hints.items()}


class Instance(Facade):
    description = "A Nova server, as CloudFormation templates and instance groups describe one."
    service = SERVER.service
    behind, landing_seconds = SERVER, SERVER.landing_seconds
    counterparts = {
        "ImageId": "image",
        "InstanceType": "flavor",
        "KeyName": "key_name",
        "AvailabilityZone": "availability_zone",
        "UserData": "user_data",
        "Tags": "metadata",
        "SubnetId": "networks",
        "NetworkInterfaces": "networks",
    }
    properties = {
        "ImageId": Property("string", "The image.", required=True, refers_to="glance.image"),
        "InstanceType": Property("string", "The flavor.", required=True, update=True, refers_to="nova.flavor"),
        "KeyName": Property("string", "The key pair.", custom="nova.keypair"),
        "AvailabilityZone": Property("string", "The zone to run in."),
        "SecurityGroups": Property("list", "The security groups, by name."),
        "SecurityGroupIds": Property("list", "More security groups, by id."),
        "SubnetId": Property("string", "The subnet, if no ports are given.", update=True, refers_to="neutron.subnet"),
        "NetworkInterfaces": Property(
            "list", "In place of a subnet: ids of ports, or maps of NetworkInterfaceId and DeviceIndex.", update=True
        ),
        "Tags": Property("list", "They become the server's metadata.", update=True, items=PAIR),
        "NovaSchedulerHints": Property("list", "Hints for Nova's scheduler.", items=PAIR),
        "UserData": Property("string", "What cloud-init is given."),
        "Volumes": Property("list", "Existing volumes to attach.", default=[], items=Property("map", fields=VOLUME)),
        "BlockDeviceMappings": Property("list", "Volumes to make.", items=Property("map", fields=DEVICE)),
        **REFUSED,
    }
    attributes = {
        "AvailabilityZone": Attribute("string", "The zone that it runs in."),
        **dict.fromkeys(ADDRESSES, Attribute("string", "Its first address, or 0.0.0.0 if it has none.")),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        yield from super().validate(properties)
        yield from device_problems(properties)
        for groups in ("SecurityGroups", "SecurityGroupIds"):
            yield from conflicts(properties, groups, "NetworkInterfaces")
        interfaces = properties.get("NetworkInterfaces")
        try:
            if is_known(interfaces):
                _networks({"NetworkInterfaces": interfaces})
        except (KeyError, TypeError, ValueError):
            yield "A map in NetworkInterfaces needs a NetworkInterfaceId, and its DeviceIndex must be a number."

    def reshaped(self, known: JsonMap) -> JsonMap:
        return {
            "metadata": pairs(known.get("Tags", ())),
            "security_groups": [*known.get("SecurityGroups", ()), *known.get("SecurityGroupIds", ())],
            "networks": _networks(known),
            "block_device_mapping": list(_devices(known)),
            "scheduler_hints": _hints(known),
        }

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        """It names a subnet or ports, and so depends on them already."""
        return ()

    async def observe(self, resource: Existing) -> JsonMap:
        if port := resource.data.pop("port_id", None):  # adopted from Heat, which made it for SubnetId
            resource.data["internal_ports"] = json.dumps([{"id": port}])
        server = self.inner(resource)
        address = (await SERVER.observe(server))["first_address"] or "0.0.0.0"
        zone = (await SERVER.fetch(server))["OS-EXT-AZ:availability_zone"]
        return {"AvailabilityZone": zone, **dict.fromkeys(ADDRESSES, address)}
