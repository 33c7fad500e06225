"""An example of each cloud type, for the contract suite. A value "$name" stands for that entry of `NEEDS`."""

import uuid
from dataclasses import dataclass


@dataclass(frozen=True)
class Example:
    properties: dict
    update: dict | None = None
    replace: dict | None = None
    error: tuple | None = None  # the sandbox's table, and the fields that put an object in an error state
    admin: bool = False
    extension: str | None = None  # of Neutron, which a real cloud may lack


RENAME, NOTE = {"name": "$unique"}, {"description": "changed"}
SERVER = {"image": "$image", "flavor": "$flavor", "networks": [{"subnet": "$subnet"}]}
HTTP = {"protocol": "HTTP", "protocol_port": 80}
POOL = {"listener": "$listener", "protocol": "HTTP", "lb_algorithm": "ROUND_ROBIN"}
L7 = {"listener": "$listener", "action": "REJECT"}
PROFILE = {"type": "os.nova.server-1.0", "properties": {"image": "$image", "flavor": "$flavor"}}
MODEL = {"coe": "kubernetes", "image": "$image", "external_network": "$external_network"}
WORKFLOW = {"type": "direct", "tasks": [{"name": "a", "action": "std.noop"}]}
VPN = {"router": "$router", "subnet": "$subnet", "after": "$routed"}

NEEDS = {
    "net": ("OS::Neutron::Net", {}),
    "other_net": ("OS::Neutron::Net", {}),
    "subnet": ("OS::Neutron::Subnet", {"network": "$net", "cidr": "10.7.0.0/24"}),
    "port": ("OS::Neutron::Port", {"network": "$net", "fixed_ips": [{"subnet": "$subnet", "ip_address": "10.7.0.9"}]}),
    "router": ("OS::Neutron::Router", {"external_gateway_info": {"network": "$external_network"}}),
    "bare_router": ("OS::Neutron::Router", {}),
    "routed": ("OS::Neutron::RouterInterface", {"router": "$router", "subnet": "$subnet"}),
    "floating": ("OS::Neutron::FloatingIP", {"floating_network": "$external_network"}),
    "group": ("OS::Neutron::SecurityGroup", {}),
    "qos": ("OS::Neutron::QoSPolicy", {}),
    "ike": ("OS::Neutron::IKEPolicy", {}),
    "ipsec": ("OS::Neutron::IPsecPolicy", {}),
    "vpn": ("OS::Neutron::VPNService", VPN),
    "label": ("OS::Neutron::MeteringLabel", {}),
    "tap": ("OS::Neutron::TaaS::TapService", {"port": "$port"}),
    "pair": ("OS::Neutron::PortPair", {"ingress": "$port", "egress": "$port"}),
    "pairs": ("OS::Neutron::PortPairGroup", {"port_pairs": ["$pair"]}),
    "flow": ("OS::Neutron::FlowClassifier", {"logical_source_port": "$port"}),
    "vpc": ("AWS::EC2::VPC", {}),
    "vpc_subnet": ("AWS::EC2::Subnet", {"VpcId": "$vpc", "CidrBlock": "10.7.0.0/24"}),
    "table": ("AWS::EC2::RouteTable", {"VpcId": "$vpc"}),
    "directory": ("OS::Manila::SecurityService", {"type": "ldap"}),
    "queue": ("OS::Zaqar::Queue", {}),
    "model": ("OS::Magnum::ClusterTemplate", MODEL),
    "workflow": ("OS::Mistral::Workflow", WORKFLOW),
    "server": ("OS::Nova::Server", SERVER),
    "volume": ("OS::Cinder::Volume", {"size": 1}),
    "volume_type": ("OS::Cinder::VolumeType", {"name": "$unique"}),
    "specs": ("OS::Cinder::QoSSpecs", {"specs": {"read_iops_sec": "9"}}),
    "project": ("OS::Keystone::Project", {}),
    "user": ("OS::Keystone::User", {}),
    "team": ("OS::Keystone::Group", {}),
    "role": ("OS::Keystone::Role", {}),
    "service": ("OS::Keystone::Service", {"type": "example"}),
    "balancer": ("OS::Octavia::LoadBalancer", {"vip_subnet": "$subnet"}),
    "listener": ("OS::Octavia::Listener", {"loadbalancer": "$balancer", **HTTP}),
    "pool": ("OS::Octavia::Pool", POOL),
    "l7": ("OS::Octavia::L7Policy", L7),
    "lb_flavor": ("OS::Octavia::FlavorProfile", {"flavor_data": "{}", "provider_name": "amphora"}),
    "lb_zone": ("OS::Octavia::AvailabilityZoneProfile", {"availability_zone_data": "{}", "provider_name": "amphora"}),
    "secret": ("OS::Barbican::Secret", {"payload": "a"}),
    "other_secret": ("OS::Barbican::Secret", {"payload": "b"}),
    "zone": ("OS::Designate::Zone", {"name": "needed.example.", "email": "root@example.org"}),
    "profile": ("OS::Senlin::Profile", PROFILE),
    "cluster": ("OS::Senlin::Cluster", {"profile": "$profile"}),
}
FIRST = {"floating": "routed"}  # what must exist before it, though no property says so

ROUTE = {"destination": "10.9.0.0/24", "nexthop": "10.7.0.9"}
FORWARD = {"floating_ip": "$floating", "internal_port": "$port", "internal_ip_address": "10.7.0.9", "protocol": "tcp"}
ROLES = [{"role": "$role", "project": "$project"}]
LIMIT, HIGHER = {"threshold": 1, "aggregation_method": "mean"}, {"threshold": 2.5}
METRIC = LIMIT | {"metric": "cpu", "resource_type": "instance"}
METRICS = LIMIT | {"metrics": ["$unique"]}
EITHER = {"operator": "or", "rules": [METRICS | {"type": "gnocchi_aggregation_by_metrics_threshold"}] * 2}
WINDOW = {"time_constraints": [{"name": "night", "start": "0 23 * * *", "duration": 60}]}
ERROR = {"status": "ERROR"}
SITE = {"vpnservice_id": "$vpn", "ikepolicy_id": "$ike", "ipsecpolicy_id": "$ipsec", "psk": "a", "dpd": {}}
SITE |= {"peer_address": "192.0.2.1", "peer_id": "192.0.2.1", "peer_cidrs": ["10.9.0.0/24"]}
COUNTED = {"metering_label_id": "$label", "remote_ip_prefix": "10.9.0.0/24"}
LEASE = {"name": "$unique", "start_date": "2099-01-01 00:00", "end_date": "2099-01-02 00:00"}
LEASE |= {"reservations": [{"resource_type": "physical:host", "min": 1, "max": 1}]}
BROKEN = {"provisioning_status": "ERROR"}

_BY_SERVICE = {
    "OS::Neutron": {
        "AddressScope": Example({}, RENAME, {"ip_version": 6, **RENAME}),
        "ExtraRoute": Example({"router_id": "$router", **ROUTE, "after": "$routed"}),
        "ExtraRouteSet": Example({"router": "$router", "routes": [ROUTE], "after": "$routed"}),
        "FloatingIP": Example({"floating_network": "$external_network", "after": "$routed"}, {"port_id": "$port"}),
        "FloatingIPAssociation": Example({"floatingip_id": "$floating", "port_id": "$port"}),
        "FloatingIPPortForward": Example(FORWARD | {"external_port": 80}, {"external_port": 81}),
        "Net": Example({"tags": ["a"]}, RENAME, error=("networks", ERROR)),
        "Port": Example({"network": "$net"}, RENAME, {"network": "$other_net"}, ("ports", ERROR)),
        "ProviderNet": Example({"network_type": "vxlan", "shared": False}, RENAME, admin=True),
        "QoSBandwidthLimitRule": Example({"policy": "$qos", "max_kbps": 100}, {"max_kbps": 200}, admin=True),
        "QoSDscpMarkingRule": Example({"policy": "$qos", "dscp_mark": 8}, {"dscp_mark": 10}, admin=True),
        "QoSMinimumBandwidthRule": Example({"policy": "$qos", "min_kbps": 100}, {"min_kbps": 200}, admin=True),
        "QoSMinimumPacketRateRule": Example({"policy": "$qos", "min_kpps": 1}, {"min_kpps": 2}, admin=True),
        "QoSPolicy": Example({}, NOTE, admin=True),
        "RBACPolicy": Example(
            {"object_type": "network", "object_id": "$net", "action": "access_as_shared", "target_tenant": "$project"},
            admin=True,
        ),
        "Router": Example({}, {"external_gateway_info": {"network": "$external_network"}}),
        "RouterGateway": Example({"router_id": "$bare_router", "network": "$external_network"}),
        "RouterInterface": Example({"router": "$router", "subnet": "$subnet"}),
        "SecurityGroup": Example({"rules": [{"protocol": "tcp"}]}, {"rules": [{"protocol": "udp"}]}),
        "SecurityGroupRule": Example({"security_group": "$group"}, replace={"protocol": "udp"}),
        "Segment": Example({"network": "$net", "network_type": "vxlan"}, RENAME, admin=True),
        "Subnet": Example({"network": "$net", "cidr": "10.8.0.0/24"}, RENAME, {"cidr": "10.9.0.0/24"}),
        "SubnetPool": Example({"prefixes": ["10.51.0.0/16"]}, RENAME),
        "Trunk": Example({"port": "$port"}, RENAME),
        "IKEPolicy": Example({"lifetime": {"value": 90}}, {"pfs": "group14"}, extension="vpnaas"),
        "IPsecPolicy": Example({}, NOTE, {"pfs": "group14"}, extension="vpnaas"),
        "IPsecSiteConnection": Example(
            SITE, NOTE, {"mtu": 1400}, ("ipsec_site_connections", ERROR), extension="vpnaas"
        ),
        "VPNService": Example(VPN, NOTE, error=("vpnservices", ERROR), extension="vpnaas"),
        "MeteringLabel": Example({"description": "a"}, replace=NOTE, admin=True, extension="metering"),
        "MeteringRule": Example(COUNTED, replace={"direction": "egress"}, admin=True, extension="metering"),
        "FlowClassifier": Example(NEEDS["flow"][1], NOTE, {"protocol": "udp"}, extension="sfc"),
        "PortChain": Example({"port_pair_groups": ["$pairs"]}, {"flow_classifiers": ["$flow"]}, extension="sfc"),
        "PortPair": Example(NEEDS["pair"][1], NOTE, extension="sfc"),
        "PortPairGroup": Example(NEEDS["pairs"][1], NOTE, extension="sfc"),
        "TaaS::TapFlow": Example({"port": "$port", "tap_service": "$tap"}, NOTE, {"direction": "IN"}, extension="taas"),
        "TaaS::TapService": Example({"port": "$port"}, RENAME, extension="taas"),
    },
    "OS::Nova": {
        "Flavor": Example({"ram": 64, "vcpus": 1}, {"extra_specs": {"a": "b"}}, {"ram": 128}, admin=True),
        "FloatingIP": Example({"pool": "$external_network"}),
        "FloatingIPAssociation": Example({"floating_ip": "$floating", "server_id": "$server"}),
        "HostAggregate": Example({"name": "$unique"}, {"metadata": {"a": "b"}}, admin=True),
        "KeyPair": Example({"name": "$unique"}),
        "Server": Example(SERVER, {"metadata": {"a": "b"}}, {"user_data": "b"}, ("servers", ERROR)),
        "ServerGroup": Example({}, replace={"policies": ["affinity"]}),
    },
    "OS::Cinder": {
        "QoSSpecs": Example({"specs": {"read_iops_sec": "9"}}, {"specs": {"write_iops_sec": "9"}}, admin=True),
        "Volume": Example({"size": 1}, {"size": 2}, {"image": "$image"}, ("volumes", {"status": "error"})),
        "VolumeAttachment": Example({"instance_uuid": "$server", "volume_id": "$volume"}),
        "VolumeType": Example({"name": "$unique"}, NOTE, admin=True),
    },
    "OS::Keystone": {
        "Domain": Example({}, NOTE, admin=True),
        "Endpoint": Example(
            {"service": "$service", "interface": "public", "url": "http://a.invalid"},
            {"url": "http://b.invalid"},
            admin=True,
        ),
        "Group": Example({}, {"roles": ROLES}, admin=True),
        "Project": Example({}, NOTE, admin=True),
        "Region": Example({}, NOTE, admin=True),
        "Role": Example({}, RENAME, admin=True),
        "Service": Example({"type": "example"}, NOTE, admin=True),
        "User": Example({}, {"groups": ["$team"]}, admin=True),
    },
    "OS::Octavia": {
        "AvailabilityZone": Example({"availability_zone_profile": "$lb_zone"}, NOTE, admin=True),
        "AvailabilityZoneProfile": Example(NEEDS["lb_zone"][1], RENAME, admin=True),
        "Flavor": Example({"flavor_profile": "$lb_flavor"}, NOTE, admin=True),
        "FlavorProfile": Example(NEEDS["lb_flavor"][1], RENAME, admin=True),
        "HealthMonitor": Example(
            {"pool": "$pool", "type": "TCP", "delay": 5, "timeout": 2, "max_retries": 2}, {"delay": 6}
        ),
        "L7Policy": Example(L7, NOTE),
        "L7Rule": Example({"l7policy": "$l7", "type": "PATH", "compare_type": "REGEX", "value": "a"}, {"value": "b"}),
        "Listener": Example({"loadbalancer": "$balancer", **HTTP}, NOTE, {"protocol_port": 81}),
        "LoadBalancer": Example({"vip_subnet": "$subnet"}, NOTE, error=("loadbalancers", BROKEN)),
        "Pool": Example(POOL, {"lb_algorithm": "SOURCE_IP"}),
        "PoolMember": Example(
            {"pool": "$pool", "address": "10.7.0.9", "protocol_port": 80}, {"weight": 2}, {"protocol_port": 81}
        ),
    },
    "OS::Senlin": {
        "Cluster": Example({"profile": "$profile"}, RENAME),
        "Policy": Example({"type": "senlin.policy.deletion-1.0", "properties": {"criteria": "RANDOM"}}, RENAME),
        "Profile": Example(PROFILE, RENAME),
        "Receiver": Example({"cluster": "$cluster", "action": "CLUSTER_SCALE_OUT"}),
    },
    "OS::Aodh": {
        "CompositeAlarm": Example({"composite_rule": EITHER}, NOTE),
        "EventAlarm": Example({"query": [{"field": "a", "op": "eq", "value": "b"}]}, {"event_type": "a.*"}, WINDOW),
        "GnocchiAggregationByMetricsAlarm": Example(METRICS, HIGHER),
        "GnocchiAggregationByResourcesAlarm": Example(METRIC | {"query": "{}"}, HIGHER),
        "GnocchiResourcesAlarm": Example(METRIC | {"resource_id": "$server"}, HIGHER),
        "LBMemberHealthAlarm": Example({"pool": "$pool", "stack": "a", "autoscaling_group_id": "b"}, NOTE),
        "PrometheusAlarm": Example({"query": "up", "threshold": 1}, HIGHER),
    },
    "OS::Barbican": {
        "CertificateContainer": Example({"certificate_ref": "$secret"}, replace=RENAME),
        "GenericContainer": Example({"secrets": [{"name": "a", "ref": "$secret"}]}, replace=RENAME),
        "Order": Example({"type": "key", "algorithm": "aes", "bit_length": 256}, replace=RENAME),
        "RSAContainer": Example({"public_key_ref": "$secret", "private_key_ref": "$other_secret"}, replace=RENAME),
        "Secret": Example({"payload": "a"}, replace=RENAME),
    },
    "OS::Designate": {
        "RecordSet": Example(
            {"zone": "$zone", "type": "TXT", "records": ["a"]}, {"records": ["b"]}, RENAME, ("recordsets", ERROR)
        ),
        "Zone": Example(
            {"name": "a.example.", "email": "a@example.org"}, NOTE, {"name": "b.example."}, ("zones", ERROR)
        ),
    },
    "OS::Blazar": {
        "Host": Example({"name": "$unique", "extra_capability": {"gpu": "yes"}}, replace=RENAME, admin=True),
        "Lease": Example(LEASE, replace=RENAME, error=("leases", ERROR)),
    },
    "OS::Manila": {
        "SecurityService": Example({"type": "ldap", "password": "a"}, {"user": "b"}, {"type": "kerberos"}),
        "Share": Example(
            {"share_protocol": "NFS", "size": 1},
            NOTE | {"metadata": {"a": 1}},
            {"size": 2},
            ("shares", {"status": "error"}),
        ),
        "ShareNetwork": Example({"neutron_subnet": "$subnet"}, {"security_services": ["$directory"]}),
        "ShareType": Example(
            {"name": "$unique", "driver_handles_share_servers": False}, {"extra_specs": {"a": "b"}}, RENAME, admin=True
        ),
    },
    "OS::Zaqar": {
        "MistralTrigger": Example({"queue_name": "$queue", "workflow_id": "$workflow"}, {"input": {"a": 1}}),
        "Queue": Example({}, {"metadata": {"a": 1}}, RENAME),
        "Subscription": Example({"queue_name": "$queue", "subscriber": "mailto:a@example.org"}, {"options": {"a": 1}}),
    },
    "OS::Magnum": {
        "BayModel": Example(MODEL),
        "Cluster": Example(
            {"cluster_template": "$model"},
            {"node_count": 2},
            RENAME,
            ("container_clusters", {"status": "UPDATE_FAILED"}),
        ),
        "ClusterTemplate": Example(MODEL, {"public": True}, {"flavor": "$flavor"}, admin=True),
    },
    "OS::Mistral": {
        "CronTrigger": Example({"workflow": {"name": "$workflow"}, "pattern": "0 0 1 1 *"}, replace=RENAME),
    },
    "OS::Swift": {
        "Container": Example({"X-Account-Meta": {"a": "b"}}, replace={"X-Container-Read": ".r:*"}),
    },
    "AWS::EC2": {
        "EIP": Example({"after": "$routed"}, {"InstanceId": "$server"}),
        "EIPAssociation": Example({"AllocationId": "$floating", "NetworkInterfaceId": "$port"}),
        "Instance": Example(
            {"ImageId": "$image", "InstanceType": "$flavor", "SubnetId": "$subnet"},
            {"Tags": [{"Key": "a", "Value": "b"}]},
            {"UserData": "b"},
            ("servers", ERROR),
        ),
        "NetworkInterface": Example({"SubnetId": "$subnet"}, {"GroupSet": ["$group"]}, {"Description": "b"}),
        "SecurityGroup": Example({"GroupDescription": "a"}, {"SecurityGroupIngress": [{"IpProtocol": "icmp"}]}),
        "RouteTable": Example({"VpcId": "$vpc"}),
        "Subnet": Example(NEEDS["vpc_subnet"][1], replace={"CidrBlock": "10.8.0.0/24"}),
        "SubnetRouteTableAssociation": Example({"RouteTableId": "$table", "SubnetId": "$vpc_subnet"}),
        "VPC": Example({}, replace={"CidrBlock": "10.8.0.0/16"}),
        "VPCGatewayAttachment": Example({"VpcId": "$vpc", "after": "$table"}),
        "Volume": Example({"AvailabilityZone": "nova", "Size": 1}, error=("volumes", {"status": "error"})),
        "VolumeAttachment": Example({"InstanceId": "$server", "VolumeId": "$volume", "Device": "/dev/vdb"}),
    },
    "AWS::S3": {
        "Bucket": Example({}, replace={"AccessControl": "PublicRead"}),
    },
    "OS::Sahara": {
        "DataSource": Example({"type": "hdfs", "url": "hdfs://a.invalid/in"}, NOTE),
    },
}
EXAMPLES = {f"{prefix}::{name}": each for prefix, some in _BY_SERVICE.items() for name, each in some.items()}


class Filler:
    """Puts ids for "$name", making each object once. The key "after" only asks for its value to be made."""

    def __init__(self, trial, names):
        self.trial, self.known = trial, {key: getattr(names, key) for key in ("image", "flavor", "external_network")}

    async def fill(self, value):
        if isinstance(value, dict):
            filled = {key: await self.fill(item) for key, item in value.items()}
            return {key: item for key, item in filled.items() if key != "after"}
        if isinstance(value, list):
            return [await self.fill(item) for item in value]
        if value == "$unique":
            return f"trial-{uuid.uuid4().hex[:10]}"
        return await self._made(value[1:]) if isinstance(value, str) and value.startswith("$") else value

    async def _made(self, name):
        if name not in self.known:
            if name in FIRST:
                await self._made(FIRST[name])
            kind, properties = NEEDS[name]
            self.known[name] = await self.trial.make(kind, await self.fill(properties))
        return self.known[name]
