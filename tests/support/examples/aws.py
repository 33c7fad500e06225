from tests.support.examples.form import ERROR, Example

NEEDS = {
    "vpc": ("AWS::EC2::VPC", {}),
    "vpc_subnet": ("AWS::EC2::Subnet", {"VpcId": "$vpc", "CidrBlock": "10.7.0.0/24"}),
    "table": ("AWS::EC2::RouteTable", {"VpcId": "$vpc"}),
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
}
