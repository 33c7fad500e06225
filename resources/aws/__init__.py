"""The AWS types that CloudFormation templates use, on OpenStack's services."""

TYPES = {
    "AWS::AutoScaling::AutoScalingGroup": "autoscaling:AutoScalingGroup",
    "AWS::AutoScaling::LaunchConfiguration": "launch_configuration:LaunchConfiguration",
    "AWS::AutoScaling::ScalingPolicy": "autoscaling:ScalingPolicy",
    "AWS::CloudFormation::Stack": "stack:NestedStack",
}
