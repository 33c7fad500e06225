"""VPNs, metering, taps and service chains."""

import pytest

from tests.support.compute import server
from tests.support.networking import need_admin, neutron, routed_network, shown, small_network
from tests.support.optional import drifted, exists, physical_ids
from tests.support.stories import attr, hot, ref
from tests.support.waiting import eventually

PORTS = {name: neutron("Port", network=ref("net")) for name in ("one", "two")}
CIPHERS = {"auth_algorithm": "sha256", "encryption_algorithm": "aes-256", "lifetime": {"units": "seconds", "value": 90}}
TUNNEL = {
    "peer_address": "192.0.2.1",
    "peer_id": "far",
    "peer_cidrs": ["10.9.0.0/24"],
    "psk": "between-us",
    "mtu": 1400,
    "initiator": "response-only",
    "dpd": {"actions": "restart", "interval": 10, "timeout": 40},
    "vpnservice_id": ref("vpn"),
    "ikepolicy_id": ref("ike"),
    "ipsecpolicy_id": ref("ipsec"),
}


@pytest.fixture
def need(cloud, shared_sandbox):
    async def need(extension):
        if not shared_sandbox and not await exists(cloud, "network", f"/extensions/{extension}"):
            pytest.skip(f"Neutron lacks {extension}")

    return need


def service(names, **properties):
    return routed_network(names) | {
        "vpn": neutron("VPNService", router=ref("router"), subnet=ref("subnet"), **properties)
    }


async def test_a_vpn_service_without_a_connection_takes_a_description_and_a_change(stoker, cloud, names, need):
    await need("vpnaas")
    outputs = {"note": attr("vpn", "description")}
    stack = await stoker.create(hot(outputs, **service(names, description="first")))
    assert await stack.outputs() == {"note": "first"}
    await stack.update(hot(outputs, **service(names, description="second", admin_state_up=False)))
    assert await stack.outputs() == {"note": "second"}
    assert (await shown(cloud, "vpn/vpnservices", stack, "vpn"))["admin_state_up"] is False
    await stack.delete()


async def test_a_policy_in_use_is_replaced_with_its_connection_and_the_key_is_not_shown(stoker, cloud, names, need):
    await need("vpnaas")

    def template(pfs, note):
        return hot(
            {"whole": attr("tunnel", "show")},
            **service(names, description=note),
            ike=neutron("IKEPolicy", pfs=pfs, ike_version="v2", **CIPHERS),
            ipsec=neutron("IPsecPolicy", transform_protocol="ah", encapsulation_mode="transport", **CIPHERS),
            tunnel=neutron("IPsecSiteConnection", description=note, **TUNNEL),
        )

    stack = await stoker.create(template("group5", "first"))
    before, whole = await physical_ids(stack), (await stack.outputs())["whole"]
    assert (whole["description"], whole["dpd"]) == ("first", {"action": "restart", "interval": 10, "timeout": 40})
    assert "between-us" not in str([whole, await stack.events()])
    assert await drifted(stack) == set()

    await stack.update(template("group5", "second"))
    assert await physical_ids(stack) == before
    await stack.update(template("group14", "second"))
    after = await physical_ids(stack)
    assert {name for name in before if before[name] != after[name]} == {"ike", "tunnel"}
    assert (await shown(cloud, "vpn/ikepolicies", stack, "ike"))["pfs"] == "group14"
    assert not await exists(cloud, "network", f"/vpn/ikepolicies/{before['ike']}")
    await stack.delete()


async def test_a_metering_rule_grows(stoker, cloud, need):
    await need("metering")
    await need_admin(cloud)

    def template(block):
        rule = neutron("MeteringRule", metering_label_id=ref("label"), remote_ip_prefix=block, excluded=True)
        return hot(label=neutron("MeteringLabel", shared=True), rule=rule)

    stack = await stoker.create(template("10.8.0.0/24"))
    await stack.update(template("10.8.0.0/16"))
    query = {"metering_label_id": await stack.physical_id("label")}
    rules = await cloud.list("network", "/metering/metering-label-rules", "metering_label_rules", query=query)
    assert [(rule["remote_ip_prefix"], rule["excluded"]) for rule in rules] == [("10.8.0.0/16", True)]
    await stack.delete()


def tap():
    flow = neutron("TaaS::TapFlow", port=ref("two"), tap_service=ref("tap"), direction="IN")
    return hot(**small_network(), **PORTS, tap=neutron("TaaS::TapService", port=ref("one")), flow=flow)


@pytest.mark.parametrize(("name", "table"), [("tap", "tap_services"), ("flow", "tap_flows")])
async def test_a_tap_that_its_agent_could_not_set_up_fails_a_check(stoker, sandbox, name, table):
    stack = await stoker.create(tap())
    sandbox.objects(table)[await stack.physical_id(name)]["status"] = "ERROR"
    await stack.act("check", expect="CHECK_FAILED")
    assert "ERROR" in await stack.reason()


async def test_a_pair_waits_for_the_server_that_has_its_ports(stoker, sandbox, names):
    stack = await stoker.create(
        hot(
            **small_network(),
            **PORTS,
            slow={"type": "OS::Heat::TestResource", "properties": {"wait_secs": 0.3}},
            filter=server(names, networks=[{"port": ref(name)} for name in PORTS]) | {"depends_on": "slow"},
            pair=neutron("PortPair", ingress=ref("one"), egress=ref("two")),
        )
    )
    assert sandbox.objects("port_pairs")[await stack.physical_id("pair")]["ingress"] == await stack.physical_id("one")


async def test_a_chain_and_its_group_hand_their_parts_to_their_successors(stoker, cloud, need):
    await need("sfc")
    ports = {name: neutron("Port", network=ref("net"), device_id="an-appliance") for name in PORTS}
    traffic = {
        "protocol": "tcp",
        "logical_source_port": ref("one"),
        "logical_destination_port": ref("two"),
        "source_ip_prefix": "10.1.0.0/24",
        "source_port_range_min": 1,
        "source_port_range_max": 9,
        "destination_ip_prefix": "10.2.0.0/24",
        "destination_port_range_min": 80,
        "destination_port_range_max": 81,
    }

    def template(group, correlation):
        chain = {"port_pair_groups": [ref(group)], "flow_classifiers": [ref("traffic")]}
        return hot(
            **small_network(),
            **ports,
            **{group: neutron("PortPairGroup", port_pairs=[ref("pair")])},
            pair=neutron("PortPair", ingress=ref("one"), egress=ref("two"), service_function_parameters={"weight": 2}),
            traffic=neutron("FlowClassifier", **traffic),
            chain=neutron("PortChain", **chain, chain_parameters={"correlation": correlation}),
        )

    stack = await stoker.create(template("old", "mpls"))
    assert await drifted(stack) == set()
    await stack.update(template("old", "nsh"))
    await stack.update(template("new", "nsh"))
    ids, chain = await physical_ids(stack), await shown(cloud, "sfc/port_chains", stack, "chain")
    assert (chain["port_pair_groups"], chain["flow_classifiers"]) == ([ids["new"]], [ids["traffic"]])
    assert chain["chain_parameters"]["correlation"] == "nsh"
    assert (await shown(cloud, "sfc/port_pair_groups", stack, "new"))["port_pairs"] == [ids["pair"]]
    await stack.delete()


async def test_a_chain_whose_steps_were_swapped_by_hand_is_put_back_in_order(stoker, cloud, need):
    await need("sfc")
    parts = small_network()
    for step in "ab":
        parts[f"port_{step}"] = neutron("Port", network=ref("net"), device_id="an-appliance")
        parts[f"pair_{step}"] = neutron("PortPair", ingress=ref(f"port_{step}"), egress=ref(f"port_{step}"))
        parts[step] = neutron("PortPairGroup", port_pairs=[ref(f"pair_{step}")])
    stack = await stoker.create(hot(**parts, chain=neutron("PortChain", port_pair_groups=[ref("a"), ref("b")])))
    ids = await physical_ids(stack)
    swapped = {"port_chain": {"port_pair_groups": [ids["b"], ids["a"]]}}
    await cloud.put("network", f"/sfc/port_chains/{ids['chain']}", swapped)
    assert await drifted(stack) == {"chain"}
    assert (await shown(cloud, "sfc/port_chains", stack, "chain"))["port_pair_groups"] == [ids["a"], ids["b"]]
    await stack.delete()


async def test_a_tunnel_that_is_being_built_is_waited_for(stoker, sandbox, names):
    sandbox.pace("ipsec_site_connections", ready=600)
    policies = {"ike": neutron("IKEPolicy"), "ipsec": neutron("IPsecPolicy")}
    tunnel = neutron("IPsecSiteConnection", **TUNNEL | {"peer_id": "slow"})
    stack = await stoker.create(hot(**service(names), **policies, tunnel=tunnel), expect=None)
    tunnels = sandbox.objects("ipsec_site_connections")
    found = await eventually(lambda: next((each for each in tunnels.values() if each["peer_id"] == "slow"), None))
    found["status"], looks = "BUILD", len(sandbox.calls_to("GET", found["id"]))
    await eventually(lambda: len(sandbox.calls_to("GET", found["id"])) > looks)
    found["status"] = "DOWN"
    await stack.wait("CREATE_COMPLETE")
