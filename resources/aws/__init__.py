"""The AWS types that CloudFormation templates use, on OpenStack's services."""

TYPES = {
    "AWS::AutoScaling::AutoScalingGroup": "autoscaling:AutoScalingGroup",
    "AWS::AutoScaling::LaunchConfiguration": "launch_configuration:LaunchConfiguration",
    "AWS::AutoScaling::ScalingPolicy": "autoscaling:ScalingPolicy",
    "AWS::CloudFormation::Stack": "stack:NestedStack",
    "AWS::EC2::EIP": "addresses:ElasticIP",
    "AWS::EC2::EIPAssociation": "addresses:Association",
    "AWS::EC2::Instance": "instance:Instance",
    "AWS::EC2::NetworkInterface": "networking:NetworkInterface",
    "AWS::EC2::SecurityGroup": "networking:SecurityGroup",
    "AWS::EC2::Volume": "storage:Volume",
    "AWS::EC2::VolumeAttachment": "storage:VolumeAttachment",
    "AWS::IAM::AccessKey": "users:AccessKey",
    "AWS::IAM::User": "users:User",
    "AWS::S3::Bucket": "storage:Bucket",
    "OS::Heat::AccessPolicy": "users:AccessPolicy",
}
