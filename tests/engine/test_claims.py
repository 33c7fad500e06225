"""What only one object can hold, such as an address, as it passes between resources."""

from tests.support.stories import ids, net, port, ref, resource, subnet, template, thing
from tests.support.waiting import eventually

FIVE, SIX = "192.0.2.5", "192.0.2.6"


def network(**resources):
    return template(net=net(), subnet=subnet(), **resources)


def addresses(sandbox, port_id):
    return [each["ip_address"] for each in sandbox.objects("ports")[port_id]["fixed_ips"]]


async def test_a_claim_waits_for_a_holder_that_is_replaced_later_in_the_same_update(stoker, sandbox):
    stack = await stoker.create(template(net=net(), old=subnet()))
    slow = thing(wait_secs=0.3, action_wait_secs={"delete": 0})

    await stack.update(template(net=net(), slow=slow, old=subnet("198.51.100.0/24", after=["slow"]), new=subnet()))

    made = await ids(stack)
    assert [sandbox.objects("subnets")[made[name]]["cidr"] for name in ("old", "new")] == [
        "198.51.100.0/24",
        "192.0.2.0/24",
    ]


async def test_nothing_is_taken_from_a_holder_that_stays(start_stoker, sandbox):
    stoker = await start_stoker(conflict_seconds=0.2)
    stack = await stoker.create(network(a=port(FIVE)))

    await stack.update(network(a=port(FIVE), b=port(FIVE)), expect="UPDATE_FAILED")

    assert addresses(sandbox, await stack.physical_id("a")) == [FIVE]


async def test_a_port_that_gave_up_its_address_can_come_back_with_another(stoker, sandbox):
    stack = await stoker.create(network(a=port(FIVE)))
    first = await stack.physical_id("a")
    await stack.update(network(b=port(FIVE), broken=thing(fail=True, after=["b"])), expect="UPDATE_FAILED")

    await stack.update(network(a=port(SIX), b=port(FIVE)))

    assert (addresses(sandbox, first), addresses(sandbox, await stack.physical_id("b"))) == ([SIX], [FIVE])


async def test_a_renamed_subnet_with_ports_on_it_fails_by_their_name_and_loses_nothing(start_stoker, sandbox):
    stoker = await start_stoker(conflict_seconds=0.2)
    stack = await stoker.create(network(port=port(FIVE)))
    before = await ids(stack)

    renamed = template(net=net(), renamed=subnet(), port=port(FIVE, within="renamed"))
    await stack.update(renamed, disable_rollback=False, expect="ROLLBACK_COMPLETE")

    assert any(before["port"] in event["resource_status_reason"] for event in await stack.events())
    assert (await ids(stack), addresses(sandbox, before["port"])) == (before, [FIVE])


async def test_a_cancel_calls_off_a_delete_that_was_to_make_room(stoker, sandbox):
    stack = await stoker.create(network(port=port(FIVE)))
    before = await ids(stack)
    await stack.update(template(net=net(), renamed=subnet(), port=port(FIVE, within="renamed")), expect=None)
    await eventually(lambda: sandbox.calls_to("DELETE", "/subnets/"))

    await stack.act("cancel_update", expect="ROLLBACK_COMPLETE")

    assert await ids(stack) == before


async def test_two_ports_cannot_swap_addresses_at_once_and_keep_their_own(start_stoker, sandbox):
    stoker = await start_stoker(conflict_seconds=0.2)
    stack = await stoker.create(network(a=port(FIVE), b=port(SIX)))

    await stack.update(network(a=port(SIX), b=port(FIVE)), disable_rollback=False, expect="ROLLBACK_COMPLETE")

    assert [addresses(sandbox, await stack.physical_id(name)) for name in "ab"] == [[FIVE], [SIX]]


async def test_a_router_interface_that_cannot_be_released_is_left_as_it_was(start_stoker, sandbox, names):
    def routed(name):
        link = resource("OS::Neutron::RouterInterface", router=ref("router"), subnet=ref("subnet"))
        router = resource("OS::Neutron::Router", external_gateway_info={"network": names.external_network})
        address = resource("OS::Neutron::FloatingIP", floating_network=names.external_network, port_id=ref("port"))
        return network(port=port(), router=router, address=address, **{name: link})

    stoker = await start_stoker(conflict_seconds=0.2)
    stack = await stoker.create(routed("link"))
    before = await ids(stack)

    await stack.update(routed("renamed"), disable_rollback=False, expect="ROLLBACK_COMPLETE")

    assert await ids(stack) == before
    await stack.act("check")
    await stack.delete()


async def test_a_suspended_holder_is_resumed_so_that_it_can_let_go(start_stoker, sandbox, names):
    server = resource("OS::Nova::Server", image=names.image, flavor=names.flavor, networks=[{"port": ref("port")}])
    stoker = await start_stoker(conflict_seconds=0)
    stack = await stoker.create(network(port=port(), old=server))
    await stack.act("suspend")
    await stack.act("check")  # after which updates are accepted again

    await stack.update(network(port=port(), new=server))

    made = await ids(stack)
    assert sandbox.objects("ports")[made["port"]]["device_id"] == made["new"]
