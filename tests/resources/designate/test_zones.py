from tests.support.compute import unique
from tests.support.optional import drifted, ref, writer

template = writer("Designate")


def domain(name, addresses, **zone):
    return template(
        zone=("Zone", {"name": name, "email": "root@example.org", **zone}),
        www=("RecordSet", {"zone": ref("zone"), "name": "www", "type": "A", "records": addresses}),
        apex=("RecordSet", {"zone": ref("zone"), "type": "TXT", "records": ["hello"]}),
    )


async def test_records_are_named_within_their_zone_and_change_in_place(stoker, sandbox):
    sandbox.pace("recordsets", ready=0.05, gone=0.05)
    name = f"{unique('shop')}.example."
    stack = await stoker.create(domain(name, ["192.0.2.1"]))
    www, apex = [sandbox.objects("recordsets")[await stack.physical_id(each)] for each in ("www", "apex")]
    assert (www["name"], apex["name"], www["status"]) == (f"www.{name}", name, "ACTIVE")
    await stack.update(domain(name, ["192.0.2.2", "192.0.2.3"]))
    assert www["records"] == ["192.0.2.2", "192.0.2.3"]
    www["records"].reverse()
    assert await drifted(stack) == set()
    await stack.delete()
    assert www["zone_id"] not in sandbox.objects("zones")


async def test_a_zone_is_not_deleted_to_make_room_for_its_successor(stoker, sandbox):
    name = f"{unique('shop')}.example."
    stack = await stoker.create(domain(name, ["192.0.2.1"]))
    zone = await stack.physical_id("zone")
    await stack.update(domain(name, ["192.0.2.1"], attributes={"tier": "gold"}), expect="UPDATE_FAILED")
    assert zone in sandbox.objects("zones")
