import pytest

from tests.support.compute import unique
from tests.support.optional import drifted, exists, physical_ids, require, writer
from tests.support.stories import ref

template = writer("Designate")


@pytest.fixture(autouse=True)
async def designate(cloud):
    await require(cloud, "dns")


def domain(name, addresses, kind="A", **zone):
    return template(
        zone=("Zone", {"name": name, "email": "root@example.org", **zone}),
        www=("RecordSet", {"zone": ref("zone"), "name": "www", "type": kind, "records": addresses}),
        apex=("RecordSet", {"zone": ref("zone"), "type": "TXT", "records": ["hello"]}),
    )


async def records(stack, cloud, name):
    ids = await physical_ids(stack)
    return await cloud.get("dns", f"/zones/{ids['zone']}/recordsets/{ids[name]}")


async def test_records_are_named_within_their_zone_and_change_in_place(stoker, cloud, shared_sandbox):
    if shared_sandbox:
        shared_sandbox.pace("recordsets", ready=0.05)
    name = f"{unique('shop')}.example."
    stack = await stoker.create(domain(name, ["192.0.2.1"], ttl=60))
    www, apex = [await records(stack, cloud, each) for each in ("www", "apex")]
    assert (www["name"], apex["name"], www["status"]) == (f"www.{name}", name, "ACTIVE")
    await stack.update(domain(name, ["192.0.2.2", "192.0.2.3"]))
    changed = await records(stack, cloud, "www")
    assert (changed["id"], sorted(changed["records"])) == (www["id"], ["192.0.2.2", "192.0.2.3"])
    await cloud.put("dns", f"/zones/{www['zone_id']}/recordsets/{www['id']}", {"records": ["192.0.2.3", "192.0.2.2"]})
    assert await drifted(stack) == set()

    await stack.update(domain(name, ["elsewhere.example."], "CNAME"))
    assert (await records(stack, cloud, "www"))["type"] == "CNAME"
    await stack.delete()
    assert not await exists(cloud, "dns", f"/zones/{www['zone_id']}")


async def test_a_zone_is_not_deleted_to_make_room_for_its_successor(stoker, cloud):
    name = f"{unique('shop')}.example."
    stack = await stoker.create(domain(name, ["192.0.2.1"]))
    zone = await stack.physical_id("zone")
    await stack.update(domain(name, ["192.0.2.1"], attributes={"tier": "gold"}), expect="UPDATE_FAILED")
    assert await exists(cloud, "dns", f"/zones/{zone}")


async def test_a_zone_waits_for_the_one_within_it_to_go(stoker, cloud, shared_sandbox):
    if shared_sandbox:
        shared_sandbox.pace("zones", gone=0.1)
    name, owner = f"{unique('shop')}.example.", {"email": "root@example.org"}
    outer, inner = ("Zone", {"name": name, **owner}), ("Zone", {"name": f"eu.{name}", **owner})
    stack = await stoker.create(template(outer=outer))
    await stack.update(template(outer=outer, inner=inner))
    zone = await stack.physical_id("outer")
    await stack.delete()
    assert not await exists(cloud, "dns", f"/zones/{zone}")


async def test_records_with_no_room_for_a_marker_are_told_apart_by_name_after_a_lost_reply(stoker, sandbox, cloud):
    name = f"{unique('shop')}.example."
    common = {"zone": ref("zone"), "type": "A", "records": ["192.0.2.1"], "description": "x" * 160}
    parts = {"zone": ("Zone", {"name": name, "email": "root@example.org"}), "a": ("RecordSet", common | {"name": "a"})}
    stack = await stoker.create(template(**parts))
    sandbox.drop_reply("POST", "/recordsets$")
    await stack.update(template(**parts, b=("RecordSet", common | {"name": "b"})))
    assert (await records(stack, cloud, "b"))["name"] == f"b.{name}"


async def test_a_name_that_is_only_spelt_anew_keeps_its_records(stoker, cloud):
    name = f"{unique('shop')}.example."
    design = domain(name, ["192.0.2.1"])
    stack = await stoker.create(design)
    ids = await physical_ids(stack)

    async def rename(www, apex):
        design["resources"]["www"]["properties"]["name"], design["resources"]["apex"]["properties"]["name"] = www, apex
        await stack.update(design)
        return await physical_ids(stack)

    assert await rename(f"www.{name}", name) == ids
    assert await rename("WWW", "") == ids
    await rename(f"www.eu.{name}", f"top.{name}")
    assert [(await records(stack, cloud, each))["name"] for each in ("www", "apex")] == [
        f"www.eu.{name}",
        f"top.{name}",
    ]
    assert not await exists(cloud, "dns", f"/zones/{ids['zone']}/recordsets/{ids['www']}")


async def test_what_a_zone_of_its_type_has_no_use_for_is_not_sent(stoker, sandbox, cloud):
    def zones(ttl):
        given = {"email": "root@example.org", "primaries": ["192.0.2.53"], "ttl": ttl}
        return template(
            **{
                kind: ("Zone", {"name": f"{kind}.{name}", "type": kind.upper(), **given})
                for kind in ("primary", "secondary")
            }
        )

    name = f"{unique('shop')}.example."
    stack = await stoker.create(zones(60))
    await stack.update(zones(90))
    primary, secondary = [
        await cloud.get("dns", f"/zones/{await stack.physical_id(each)}") for each in ("primary", "secondary")
    ]
    assert (primary["ttl"], primary["masters"], secondary["masters"]) == (90, [], ["192.0.2.53"])
    assert await drifted(stack) == set()


async def test_a_lost_record_set_is_found_on_a_later_page(stoker, sandbox, cloud, monkeypatch):
    """As in Designate, the filter for a wildcard record matches every other name too."""
    monkeypatch.setattr(sandbox.world.collections["recordsets"], "page_size", 1)
    name = f"{unique('shop')}.example."
    design = domain(name, ["192.0.2.1"])
    stack = await stoker.create(design)
    www = design["resources"]["www"]
    design["resources"]["any"] = www | {"properties": www["properties"] | {"name": "*"}}
    sandbox.drop_reply("POST", "/recordsets$")
    await stack.update(design)
    assert (await records(stack, cloud, "any"))["name"] == f"*.{name}"
