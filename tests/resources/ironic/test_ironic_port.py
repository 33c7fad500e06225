from tests.support.optional import drifted, writer

template = writer("Ironic")
CARD = {"node": "node-1", "address": "52:54:00:BB:00:01"}


async def test_a_property_that_is_taken_out_goes_back_to_ironics_default(stoker, sandbox):
    chosen = {"portgroup": "bond-1", "pxe_enabled": False, "physical_network": "rack", "extra": {"a": "b"}}
    sandbox.drop_reply("POST", "/baremetal/ports$")
    stack = await stoker.create(template(card=("Port", CARD | chosen)))
    port = sandbox.objects("baremetal_ports")[await stack.physical_id("card")]
    assert port["portgroup_uuid"] in sandbox.objects("portgroups") and await drifted(stack) == set()
    await stack.update(template(card=("Port", CARD)))
    assert [port[key] for key in ("portgroup_uuid", "pxe_enabled", "physical_network", "extra")] == [
        None,
        True,
        None,
        {},
    ]

    await stack.update(template(renamed=("Port", CARD)))  # which needs the address that the first one holds
    assert port["id"] not in sandbox.objects("baremetal_ports")
    await stack.delete()
