"""AWS::AutoScaling::AutoScalingGroup and ScalingPolicy."""

from collections.abc import Iterable

from stoker.resources.aws.launch_configuration import like_server
from stoker.resources.aws.refusals import no_counterpart, unsupported
from stoker.resources.contract import Draft, Existing
from stoker.resources.heat import instance_group, scaling_policy
from stoker.resources.heat.scaling_group import Capacity
from stoker.schemas.properties import Property
from stoker.schemas.values import Json, JsonMap


class AutoScalingGroup(instance_group.InstanceGroup):
    description = "Instances made from a launch configuration, whose number scaling policies change."
    policy_name = "AutoScalingRollingUpdate"
    properties = instance_group.SHARED_PROPERTIES | {
        "LaunchConfigurationName": Property("string", "What each instance is.", update=True),
        "InstanceId": Property("string", "Or else a server to model them on.", refers_to="nova.server"),
        "MaxSize": Property("integer", "The most instances.", required=True, update=True),
        "MinSize": Property("integer", "The fewest instances.", required=True, update=True),
        "Cooldown": Property("integer", "Seconds after a change of size in which alarms are ignored.", update=True),
        "DesiredCapacity": Property("integer", "The size at first, and whenever this is changed.", update=True),
        "HealthCheckGracePeriod": no_counterpart("integer"),
        "HealthCheckType": no_counterpart("string"),
        "VPCZoneIdentifier": Property("list", "The one subnet of the instances.", items=Property("string")),
    }
    update_policy = {policy_name: instance_group.ROLLING_UPDATE}

    def capacity(self, properties: JsonMap) -> Capacity:
        limits = properties["MinSize"], properties["MaxSize"]
        return Capacity(*limits, properties.get("DesiredCapacity"), properties.get("Cooldown", 0))

    def validate(self, properties: JsonMap) -> Iterable[str]:
        yield from super().validate(properties)
        yield from unsupported(self.properties, properties)
        if bool(properties.get("LaunchConfigurationName")) == bool(properties.get("InstanceId")):
            yield "Give exactly one of InstanceId and LaunchConfigurationName."
        if isinstance(subnets := properties.get("VPCZoneIdentifier"), list) and len(subnets) > 1:
            yield "Anything other than one VPCZoneIdentifier is not supported."

    async def launch(self, resource: Draft) -> JsonMap:
        if not resource.properties.get("InstanceId"):
            return await super().launch(resource)
        return {"properties": await like_server(resource.cloud, resource.properties["InstanceId"]), "metadata": {}}

    def group_tags(self, resource: Draft) -> JsonMap:
        return super().group_tags(resource) | {"metering.AutoScalingGroupName": resource.physical_name}


class ScalingPolicy(scaling_policy.ScalingPolicy):
    spelling = ("AutoScalingGroupName", "ScalingAdjustment", "AdjustmentType", "Cooldown", "MinAdjustmentStep")
    kinds = {"ChangeInCapacity": "change", "ExactCapacity": "exact", "PercentChangeInCapacity": "percent"}
    properties = dict(zip(spelling, scaling_policy.policy_properties(kinds, "integer"), strict=True))
    attributes = {"AlarmUrl": scaling_policy.WEBHOOK}

    def reference(self, resource: Existing) -> Json:
        return resource.data.get("url")

    async def observe(self, resource: Existing) -> JsonMap:
        resource.data["url"] = await self.attribute(resource, "AlarmUrl")
        return {}
