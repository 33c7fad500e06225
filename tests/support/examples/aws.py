from tests.support.examples.form import ERROR, Example

LAUNCH = {"ImageId": "$image", "InstanceType": "$flavor"}
FLEET = {"AvailabilityZones": ["nova"], "LaunchConfigurationName": "$launch", "VPCZoneIdentifier": ["$subnet"]}
FLEET |= {"MinSize": 1, "MaxSize": 2}
STEP = {"AutoScalingGroupName": "$fleet", "AdjustmentType": "ChangeInCapacity", "ScalingAdjustment": 1}
INNER = """
AWSTemplateFormatVersion: "2010-09-09"
Parameters: {Name: {Type: String}}
Resources: {Net: {Type: "OS::Neutron::Net", Properties: {name: {Ref: Name}}}}
"""
BALANCED = {"AvailabilityZones": ["nova"], "Subnets": ["$subnet"]}
BALANCED |= {"Listeners": [{"LoadBalancerPort": 80, "InstancePort": 80, "Protocol": "HTTP"}]}

NEEDS = {
    "vpc": ("AWS::EC2::VPC", {}),
    "vpc_subnet": ("AWS::EC2::Subnet", {"VpcId": "$vpc", "CidrBlock": "10.7.0.0/24"}),
    "table": ("AWS::EC2::RouteTable", {"VpcId": "$vpc"}),
    "launch": ("AWS::AutoScaling::LaunchConfiguration", LAUNCH),
    "fleet": ("AWS::AutoScaling::AutoScalingGroup", FLEET),
    "iam_user": ("AWS::IAM::User", {}),
    "cfn_handle": ("AWS::CloudFormation::WaitConditionHandle", {}),
    "cfn_signalling": ("AWS::EC2::Instance", LAUNCH | {"SubnetId": "$subnet", "UserData": "$cfn_handle"}),
}

EXAMPLES = {
    "AWS::EC2::EIP": Example({"after": "$routed"}, {"InstanceId": "$server"}),
    "AWS::EC2::EIPAssociation": Example({"AllocationId": "$floating", "NetworkInterfaceId": "$port"}),
    "AWS::EC2::Instance": Example(
        {"ImageId": "$image", "InstanceType": "$flavor", "SubnetId": "$subnet"},
        {"Tags": [{"Key": "a", "Value": "b"}]},
        {"UserData": "b"},
        ("servers", ERROR),
    ),
    "AWS::EC2::NetworkInterface": Example({"SubnetId": "$subnet"}, {"GroupSet": ["$group"]}, {"Description": "b"}),
    "AWS::EC2::SecurityGroup": Example({"GroupDescription": "a"}, {"SecurityGroupIngress": [{"IpProtocol": "icmp"}]}),
    "AWS::EC2::RouteTable": Example({"VpcId": "$vpc"}),
    "AWS::EC2::Subnet": Example(NEEDS["vpc_subnet"][1], replace={"CidrBlock": "10.8.0.0/24"}),
    "AWS::EC2::SubnetRouteTableAssociation": Example({"RouteTableId": "$table", "SubnetId": "$vpc_subnet"}),
    "AWS::EC2::VPC": Example({}, replace={"CidrBlock": "10.8.0.0/16"}),
    "AWS::EC2::VPCGatewayAttachment": Example({"VpcId": "$vpc", "after": "$table"}),
    "AWS::EC2::Volume": Example({"AvailabilityZone": "nova", "Size": 1}, error=("volumes", {"status": "error"})),
    "AWS::EC2::VolumeAttachment": Example({"InstanceId": "$server", "VolumeId": "$volume", "Device": "/dev/vdb"}),
    "AWS::S3::Bucket": Example({}, replace={"AccessControl": "PublicRead"}),
    "AWS::EC2::InternetGateway": Example({}),
    "AWS::AutoScaling::AutoScalingGroup": Example(FLEET, {"MinSize": 2}, {"Tags": [{"Key": "a", "Value": "b"}]}),
    "AWS::AutoScaling::LaunchConfiguration": Example(LAUNCH, replace={"UserData": "b"}),
    "AWS::AutoScaling::ScalingPolicy": Example(STEP, {"ScalingAdjustment": 2}),
    "AWS::CloudFormation::Stack": Example(
        {"TemplateURL": "inner.yaml", "Parameters": {"Name": "$unique"}},
        {"Parameters": {"Name": "$unique"}},
        files={"inner.yaml": INNER},
        attributes=[],
    ),
    "AWS::CloudFormation::WaitCondition": Example(
        {"Handle": "$cfn_handle", "Timeout": 60, "after": "$cfn_signalling"}, replace={"Timeout": 90}, simulated=True
    ),
    "AWS::CloudFormation::WaitConditionHandle": Example({}),
    "AWS::IAM::AccessKey": Example({"UserName": "$iam_user"}),
    "AWS::IAM::User": Example(
        {"LoginProfile": {"Password": "open sesame"}}, replace={"Path": "/a/"}, admin=True, uses="identity"
    ),
    "AWS::ElasticLoadBalancing::LoadBalancer": Example(BALANCED, {"Instances": ["$server"]}),
}
