"""The OS::Heat types, which belong to no service of the cloud."""

TYPES = {
    "OS::Heat::AutoScalingGroup": "autoscaling_group:AutoScalingGroup",
    "OS::Heat::Delay": "delay:Delay",
    "OS::Heat::InstanceGroup": "instance_group:InstanceGroup",
    "OS::Heat::None": "value:Nothing",
    "OS::Heat::RandomString": "random_string:RandomString",
    "OS::Heat::ResourceChain": "chain:ResourceChain",
    "OS::Heat::ResourceGroup": "resource_group:ResourceGroup",
    "OS::Heat::ScalingPolicy": "scaling_policy:ScalingPolicy",
    "OS::Heat::Stack": "remote_stack:RemoteStack",
    "OS::Heat::TestResource": "stand_in:StandIn",
    "OS::Heat::Value": "value:Value",
}
