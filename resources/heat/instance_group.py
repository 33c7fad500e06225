"""OS::Heat::InstanceGroup: a fixed number of instances, made from a launch configuration."""

import re
from collections.abc import Hashable, Iterable
from typing import ClassVar

from stoker.resources.composite import Child, Nested, Outline
from stoker.resources.contract import Draft, Existing
from stoker.resources.heat import balancing, group
from stoker.resources.heat.batches import Pace
from stoker.resources.heat.scaling_group import Capacity, ScalingGroup
from stoker.resources.outcomes import Failed
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import UNKNOWN, Json, JsonMap, Path

MEMBER_TYPE = "AWS::EC2::Instance"
DURATION = r"PT(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?"

PAIR = Property(
    "map",
    fields={"Key": Property("string", "Its name.", required=True), "Value": Property("string", required=True)},
)
SHARED_PROPERTIES = {
    "AvailabilityZones": Property("list", "Required and, as in Heat, ignored: Nova chooses the zone.", required=True),
    "LoadBalancerNames": Property(
        "list", "AWS load balancers of this stack, which send traffic to the instances.", items=Property("string")
    ),
    "Tags": Property("list", "Tags for each instance.", items=PAIR),
}
ROLLING_UPDATE = Property(
    "map",
    "Gives the instances a new launch configuration a few at a time.",
    fields={
        "MinInstancesInService": Property("integer", "Instances that must stay untouched and working.", default=0),
        "MaxBatchSize": Property("integer", "The most instances changed at once.", default=1),
        "PauseTime": Property("string", "The time between batches, such as PT1M30S.", default="PT0S", pattern=DURATION),
    },
)


def _seconds(duration: str) -> int:
    parts = re.findall(r"(\d+)([HMS])", duration)
    return sum(int(count) * {"H": 3600, "M": 60, "S": 1}[unit] for count, unit in parts)


def _source(properties: JsonMap) -> Json:
    return properties.get("LaunchConfigurationName", properties.get("InstanceId"))


class InstanceGroup(ScalingGroup):
    description = f"A number of resources of the type {MEMBER_TYPE}, all made from one launch configuration."
    any_attribute = False
    policy_name: ClassVar[str] = "RollingUpdate"
    properties = SHARED_PROPERTIES | {
        "LaunchConfigurationName": Property("string", "What each instance is.", required=True, update=True),
        "Size": Property("integer", "How many instances there are.", required=True, update=True),
    }
    attributes = {"InstanceList": Attribute("string", "The instances' public addresses, with commas.", live=True)}
    update_policy = {policy_name: ROLLING_UPDATE}

    def capacity(self, properties: JsonMap) -> Capacity:
        return Capacity(properties["Size"], properties["Size"], properties["Size"])

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        return [balancing.ANY_BALANCER] if properties.get("LoadBalancerNames") else []

    def goal(self, outline: Outline) -> Child:
        return balancing.with_pool_members(super().goal(balancing.without_pool_members(outline)), outline)

    def rollout(self, outline: Outline, goal: Child) -> Child | None:
        way = super().rollout(balancing.without_pool_members(outline), balancing.instances_of(goal))
        return way and balancing.with_pool_members(way, outline)

    async def names(self, resource: Existing, nested: Nested) -> list[str]:
        return balancing.instances(await super().names(resource, nested))

    def pace(self, outline: Outline) -> Pace | None:
        if outline.creating or (policy := outline.update_policy.get(self.policy_name)) is None:
            return None
        return Pace(max(policy["MaxBatchSize"], 1), policy["MinInstancesInService"], _seconds(policy["PauseTime"]))

    async def launch(self, resource: Draft) -> JsonMap:
        """The properties and metadata of an instance."""
        name = resource.properties["LaunchConfigurationName"]
        configuration = await resource.host.peer(name)
        if configuration is None or "launch" not in configuration.data:
            raise Failed(f"LaunchConfigurationName ({name}) is not a launch configuration of this stack.")
        return dict(configuration.data["launch"])

    def group_tags(self, resource: Draft) -> JsonMap:
        """By which alarms tell this group's instances from others."""
        return {"metering.groupname": resource.physical_name}

    async def prepare(self, resource: Draft) -> None:
        # An alarm changes only the size. During a stack's update the configuration may be a step ahead of the group.
        source = _source(resource.properties)
        if resource.data.get("source") != source or "definition" not in resource.data:
            launch = await self.launch(resource)
            tags = resource.properties.get("Tags", [])
            if not any(tag["Key"].startswith("metering.") for tag in tags):
                tags = tags + [{"Key": key, "Value": value} for key, value in self.group_tags(resource).items()]
            properties = launch["properties"] | {"Tags": tags}
            if subnets := resource.properties.get("VPCZoneIdentifier"):
                properties["SubnetId"] = subnets[0]
            definition = group.member_definition(MEMBER_TYPE, properties, metadata=launch["metadata"])
            resource.data.update(source=source, definition=definition)
        resource.data["memberships"] = await balancing.memberships(resource)
        await super().prepare(resource)

    def definition(self, outline: Outline) -> JsonMap:
        return dict(outline.data["definition"])

    def foreseeable(self, outline: Outline) -> bool:
        return super().foreseeable(outline) and outline.data.get("source") == _source(outline.properties)

    def sample(self, outline: Outline) -> tuple[Child, int] | None:
        """Only the members' type, since the launch configuration does not exist yet."""
        return group.child_of({"0": {"type": MEMBER_TYPE, "properties": UNKNOWN}}), self.starting_size(
            outline.properties
        )

    def reference(self, resource: Existing) -> Json:
        return resource.physical_name

    async def read_reference(self, resource: Existing, nested: Nested) -> Json:
        return self.reference(resource)

    async def read_members(self, resource: Existing, nested: Nested, names: list[str], path: Path) -> Json:
        if path[0] != "InstanceList":
            return None
        addresses = await nested.each(names, ("PublicIp",))
        return ",".join(str(address or "0.0.0.0") for address in addresses.values()) or None
