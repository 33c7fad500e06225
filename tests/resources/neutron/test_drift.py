from tests.support.networking import neutron, routed_network, shown
from tests.support.stories import hot, ref


def everything(names):
    """Written in ways that Neutron does not echo: names, other orders, other spellings, fields left open."""
    pools = [{"start": "10.7.0.100", "end": "10.7.0.120"}, {"start": "10.7.0.10", "end": "10.7.0.20"}]
    rules = [{"protocol": "tcp", "port_range_min": 1, "port_range_max": 65535}, {"remote_mode": "remote_group_id"}]
    carried = [{"port": ref("child"), "segmentation_type": "vlan", "segmentation_id": 7}]
    port = {
        "mac_address": "FA-16-3E-00-00-21",
        "fixed_ips": [{"subnet": ref("subnet")}],
        "security_groups": ["default"],
    }
    return hot(
        **routed_network(names)
        | {
            "net": neutron("Net", name="blue", tags=["z", "a"], qos_policy="", value_specs={"mtu": 1300}),
            "subnet": neutron("Subnet", network=ref("net"), cidr="10.7.0.0/24", allocation_pools=pools),
        },
        group=neutron("SecurityGroup", description="web", rules=rules),
        rule=neutron("SecurityGroupRule", security_group=ref("group"), protocol="udp"),
        port=neutron("Port", network=ref("net"), allowed_address_pairs=[{"ip_address": "10.7.0.64/28"}], **port),
        child=neutron("Port", network=ref("net")),
        trunk=neutron("Trunk", port=ref("port"), sub_ports=carried),
        floating=neutron("FloatingIP", floating_network=names.external_network),
        link=neutron("FloatingIPAssociation", floatingip_id=ref("floating"), port_id=ref("port")),
        pool=neutron("SubnetPool", prefixes=["10.51.1.0/24", "10.51.0.0/24"], default_prefixlen=26),
    )


async def updated(stack):
    events = await stack.events()
    return {event["resource_name"] for event in events if event["resource_status"] == "UPDATE_COMPLETE"} - {stack.name}


async def test_only_what_was_changed_by_hand_counts_as_drift(stoker, cloud, names):
    stack = await stoker.create(everything(names))
    await stack.update(everything(names), converge=True)
    assert await updated(stack) == set()

    rules = (await shown(cloud, "security-groups", stack, "group"))["security_group_rules"]
    [tcp] = [rule["id"] for rule in rules if rule["protocol"] == "tcp"]
    await cloud.delete("network", f"/security-group-rules/{tcp}")
    await cloud.put("network", f"/networks/{await stack.physical_id('net')}", {"network": {"name": "red"}})

    await stack.update(everything(names), converge=True)
    assert await updated(stack) == {"net", "group"}
    assert (await shown(cloud, "networks", stack, "net"))["name"] == "blue"
    assert len((await shown(cloud, "security-groups", stack, "group"))["security_group_rules"]) == len(rules)
    await stack.delete()
