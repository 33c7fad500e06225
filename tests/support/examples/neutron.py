from tests.support.examples.form import ERROR, NOTE, RENAME, Example

VPN = {"router": "$router", "subnet": "$subnet", "after": "$routed"}
ROUTE = {"destination": "10.9.0.0/24", "nexthop": "10.7.0.9"}
FORWARD = {"floating_ip": "$floating", "internal_port": "$port", "internal_ip_address": "10.7.0.9", "protocol": "tcp"}
SITE = {"vpnservice_id": "$vpn", "ikepolicy_id": "$ike", "ipsecpolicy_id": "$ipsec", "psk": "a", "dpd": {}}
SITE |= {"peer_address": "192.0.2.1", "peer_id": "192.0.2.1", "peer_cidrs": ["10.9.0.0/24"]}
COUNTED = {"metering_label_id": "$label", "remote_ip_prefix": "10.9.0.0/24"}

NEEDS = {
    "net": ("OS::Neutron::Net", {}),
    "other_net": ("OS::Neutron::Net", {}),
    "subnet": ("OS::Neutron::Subnet", {"network": "$net", "cidr": "10.7.0.0/24"}),
    "port": ("OS::Neutron::Port", {"network": "$net", "fixed_ips": [{"subnet": "$subnet", "ip_address": "10.7.0.9"}]}),
    "router": ("OS::Neutron::Router", {"external_gateway_info": {"network": "$external_network"}}),
    "bare_router": ("OS::Neutron::Router", {}),
    "routed": ("OS::Neutron::RouterInterface", {"router": "$router", "subnet": "$subnet"}),
    "floating": ("OS::Neutron::FloatingIP", {"floating_network": "$external_network", "after": "$routed"}),
    "group": ("OS::Neutron::SecurityGroup", {}),
    "qos": ("OS::Neutron::QoSPolicy", {}),
    "ike": ("OS::Neutron::IKEPolicy", {}),
    "ipsec": ("OS::Neutron::IPsecPolicy", {}),
    "vpn": ("OS::Neutron::VPNService", VPN),
    "label": ("OS::Neutron::MeteringLabel", {}),
    "tap": ("OS::Neutron::TaaS::TapService", {"port": "$port"}),
    "plugged": ("OS::Neutron::Port", {"network": "$net", "device_id": "an-appliance"}),
    "pair": ("OS::Neutron::PortPair", {"ingress": "$plugged", "egress": "$plugged"}),
    "pairs": ("OS::Neutron::PortPairGroup", {"port_pairs": ["$pair"]}),
    "flow": ("OS::Neutron::FlowClassifier", {"logical_source_port": "$port", "protocol": "tcp"}),
}

EXAMPLES = {
    "OS::Neutron::AddressScope": Example({}, RENAME, {"ip_version": 6, **RENAME}),
    "OS::Neutron::ExtraRoute": Example({"router_id": "$router", **ROUTE, "after": "$routed"}),
    "OS::Neutron::ExtraRouteSet": Example({"router": "$router", "routes": [ROUTE], "after": "$routed"}),
    "OS::Neutron::FloatingIP": Example(
        {"floating_network": "$external_network", "after": "$routed"}, {"port_id": "$port"}
    ),
    "OS::Neutron::FloatingIPAssociation": Example({"floatingip_id": "$floating", "port_id": "$port"}),
    "OS::Neutron::FloatingIPPortForward": Example(FORWARD | {"external_port": 80}, {"external_port": 81}),
    "OS::Neutron::Net": Example({"tags": ["a"]}, RENAME, error=("networks", ERROR)),
    "OS::Neutron::Port": Example({"network": "$net"}, RENAME, {"network": "$other_net"}, ("ports", ERROR)),
    "OS::Neutron::ProviderNet": Example({"network_type": "vxlan", "shared": False}, RENAME, admin=True),
    "OS::Neutron::QoSBandwidthLimitRule": Example({"policy": "$qos", "max_kbps": 100}, {"max_kbps": 200}, admin=True),
    "OS::Neutron::QoSDscpMarkingRule": Example({"policy": "$qos", "dscp_mark": 8}, {"dscp_mark": 10}, admin=True),
    "OS::Neutron::QoSMinimumBandwidthRule": Example({"policy": "$qos", "min_kbps": 100}, {"min_kbps": 200}, admin=True),
    "OS::Neutron::QoSMinimumPacketRateRule": Example({"policy": "$qos", "min_kpps": 1}, {"min_kpps": 2}, admin=True),
    "OS::Neutron::QoSPolicy": Example({}, NOTE, admin=True),
    "OS::Neutron::RBACPolicy": Example(
        {"object_type": "network", "object_id": "$net", "action": "access_as_shared", "target_tenant": "$project"},
        admin=True,
    ),
    "OS::Neutron::Router": Example({}, {"external_gateway_info": {"network": "$external_network"}}),
    "OS::Neutron::RouterGateway": Example({"router_id": "$bare_router", "network": "$external_network"}),
    "OS::Neutron::RouterInterface": Example({"router": "$router", "subnet": "$subnet"}),
    "OS::Neutron::SecurityGroup": Example({"rules": [{"protocol": "tcp"}]}, {"rules": [{"protocol": "udp"}]}),
    "OS::Neutron::SecurityGroupRule": Example({"security_group": "$group"}, replace={"protocol": "udp"}),
    "OS::Neutron::Segment": Example({"network": "$net", "network_type": "vxlan"}, RENAME, admin=True),
    "OS::Neutron::Subnet": Example({"network": "$net", "cidr": "10.8.0.0/24"}, RENAME, {"cidr": "10.9.0.0/24"}),
    "OS::Neutron::SubnetPool": Example({"prefixes": ["10.51.0.0/16"]}, RENAME),
    "OS::Neutron::Trunk": Example({"port": "$port"}, RENAME),
    "OS::Neutron::IKEPolicy": Example({"lifetime": {"value": 90}}, {"pfs": "group14"}, extension="vpnaas"),
    "OS::Neutron::IPsecPolicy": Example({}, NOTE, {"pfs": "group14"}, extension="vpnaas"),
    "OS::Neutron::IPsecSiteConnection": Example(
        SITE, NOTE, {"mtu": 1400}, ("ipsec_site_connections", ERROR), extension="vpnaas"
    ),
    "OS::Neutron::VPNService": Example(VPN, error=("vpnservices", ERROR), extension="vpnaas"),
    "OS::Neutron::MeteringLabel": Example({"description": "a"}, replace=NOTE, admin=True, extension="metering"),
    "OS::Neutron::MeteringRule": Example(COUNTED, replace={"direction": "egress"}, admin=True, extension="metering"),
    "OS::Neutron::FlowClassifier": Example(NEEDS["flow"][1], NOTE, {"protocol": "udp"}, extension="sfc"),
    "OS::Neutron::PortChain": Example(
        {"port_pair_groups": ["$pairs"]}, {"flow_classifiers": ["$flow"]}, extension="sfc"
    ),
    "OS::Neutron::PortPair": Example(NEEDS["pair"][1], NOTE, extension="sfc"),
    "OS::Neutron::PortPairGroup": Example(NEEDS["pairs"][1], NOTE, extension="sfc"),
    "OS::Neutron::TaaS::TapFlow": Example(
        {"port": "$port", "tap_service": "$tap"}, NOTE, {"direction": "IN"}, extension="taas"
    ),
    "OS::Neutron::TaaS::TapService": Example({"port": "$port"}, RENAME, extension="taas"),
    "OS::Neutron::Quota": Example(
        {"project": "$project", "port": 3}, {"port": 4}, {"project": "$other_project"}, admin=True, setting=True
    ),
}
