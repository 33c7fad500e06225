from tests.support.optional import writer

UNSERVED = (
    *("AWS::CloudWatch::Alarm", "AWS::ElasticLoadBalancing::LoadBalancer", "AWS::RDS::DBInstance"),
    *("OS::Ironic::Port", "OS::Mistral::ExternalResource", "OS::Trove::Cluster", "OS::Trove::Instance"),
    *("OS::Neutron::Firewall", "OS::Neutron::FirewallPolicy", "OS::Neutron::FirewallRule"),
    *("OS::Neutron::L2Gateway", "OS::Neutron::L2GatewayConnection", "OS::Neutron::NetworkGateway"),
    *("OS::Aodh::Alarm", "OS::Zun::Container"),
)


async def test_each_type_of_heats_that_is_not_served_is_refused_by_name(stoker):
    for name in UNSERVED:
        assert f"({name})" in await stoker.refusal(writer("Heat")(it=(name, {})))
