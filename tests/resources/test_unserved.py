from tests.support.optional import writer

API_GONE = (
    *("AWS::CloudWatch::Alarm", "OS::Aodh::Alarm", "OS::Neutron::NetworkGateway"),
    *("OS::Neutron::Firewall", "OS::Neutron::FirewallPolicy", "OS::Neutron::FirewallRule"),
)


async def test_each_type_whose_api_is_gone_is_refused_by_name_with_that_reason(stoker):
    for name in API_GONE:
        refusal = await stoker.refusal(writer("Heat")(it=(name, {})))
        assert f"({name})" in refusal and "has dropped" in refusal
