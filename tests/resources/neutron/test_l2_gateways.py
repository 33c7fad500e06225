from tests.support.optional import writer
from tests.support.stories import ref

template = writer("Neutron")


def bridged(*switches, vlan=10):
    devices = [{"device_name": name, "interfaces": [{"name": "eth1", "segmentation_id": []}]} for name in switches]
    return template(
        net=("Net", {}),
        gateway=("L2Gateway", {"name": "racks", "devices": devices}),
        bridge=(
            "L2GatewayConnection",
            {"l2_gateway_id": ref("gateway"), "network_id": ref("net"), "segmentation_id": vlan},
        ),
    )


async def test_a_switch_that_is_taken_out_leaves_the_gateway_and_a_bridge_can_change_its_vlan(stoker, sandbox):
    stack = await stoker.create(bridged("top", "bottom"))
    await stack.update(bridged("top"))
    await stack.update(bridged("top", vlan=11))
    gateway = sandbox.objects("l2_gateways")[await stack.physical_id("gateway")]
    bridge = sandbox.objects("l2_gateway_connections")[await stack.physical_id("bridge")]
    assert [device["device_name"] for device in gateway["devices"]] == ["top"]
    assert (bridge["l2_gateway_id"], bridge["segmentation_id"]) == (gateway["id"], "11")
    await stack.delete()
