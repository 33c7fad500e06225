"""Keys, groups, flavors, aggregates and quotas."""

import pytest

from stoker.resources.registry import find_type
from tests.support.compute import is_gone, require_admin, resource, server, unique
from tests.support.stories import hot, ref


def key_stack(name, **properties):
    return hot({"key": ["key"]}, key=resource("Nova::KeyPair", name=name, **properties))


async def public_key(cloud, name):
    return (await cloud.get("compute", f"/os-keypairs/{name}"))["keypair"]["public_key"]


async def test_a_key_is_made_and_then_replaced_under_the_same_name(stoker, cloud):
    name = unique("key")
    stack = await stoker.create(key_stack(name, save_private_key=True))
    made = (await stack.outputs())["key"]
    assert "PRIVATE KEY" in made["private_key"]
    assert made["public_key"] == await public_key(cloud, name)

    given = f"{made['public_key']} given"
    await stack.update(key_stack(name, public_key=given))
    assert (await stack.outputs())["key"] == {"public_key": given, "private_key": ""}
    assert await public_key(cloud, name) == given
    await stack.delete()
    assert await is_gone(cloud, "compute", f"/os-keypairs/{name}")


async def test_someone_elses_key_of_that_name_is_neither_taken_nor_deleted(start_stoker, cloud):
    stoker, name = await start_stoker(conflict_seconds=0), unique("key")
    await cloud.post("compute", "/os-keypairs", {"keypair": {"name": name}})
    stack = await stoker.create(key_stack(name), expect="CREATE_FAILED")
    assert "already exists" in await stack.reason()
    await stack.delete()
    await cloud.delete("compute", f"/os-keypairs/{name}")


async def test_a_private_key_that_was_lost_with_its_reply_is_made_again(stoker, sandbox, cloud):
    name = unique("key")
    sandbox.drop_reply("POST", "/os-keypairs")
    made = (await (await stoker.create(key_stack(name, save_private_key=True))).outputs())["key"]
    assert "PRIVATE KEY" in made["private_key"]
    assert made["public_key"] == await public_key(cloud, name)


@pytest.mark.parametrize(
    ("path", "table", "wanted"),
    [
        ("/os-server-groups", "server_groups", resource("Nova::ServerGroup", rules={"max_server_per_host": 2})),
        ("/os-server-groups", "server_groups", resource("Nova::ServerGroup", name="chosen")),
        ("/flavors", "flavors", resource("Nova::Flavor", ram=64, vcpus=1, is_public=False)),
        ("/flavors", "flavors", resource("Nova::Flavor", ram=64, vcpus=1, flavorid="chosen")),
        ("/os-aggregates", "aggregates", resource("Nova::HostAggregate", name="chosen")),
        ("/volumes", "volumes", resource("Cinder::Volume", size=1, name="chosen")),
        ("/types", "volume_types", resource("Cinder::VolumeType", name="chosen", is_public=False)),
        ("/qos-specs", "qos_specs", resource("Cinder::QoSSpecs", specs={})),
    ],
)
async def test_a_lost_reply_makes_no_twin(stoker, sandbox, path, table, wanted):
    before = set(sandbox.objects(table))
    sandbox.drop_reply("POST", f"{path}$")
    stack = await stoker.create(hot(thing=wanted))
    assert sandbox.objects(table).keys() - before == {await stack.physical_id("thing")}
    await stack.delete()
    assert sandbox.objects(table).keys() <= before


async def test_a_private_flavor_boots_a_server_and_changes_its_specs_and_projects(stoker, cloud, names):
    await require_admin(cloud)

    def stack_with(**properties):
        flavor = resource("Nova::Flavor", ram=256, vcpus=1, disk=1, is_public=False, **properties)
        return hot({"specs": ["size", "extra_specs"]}, size=flavor, web=server(names, flavor=ref("size")))

    async def projects():
        access = await cloud.get("compute", f"/flavors/{flavor_id}/os-flavor-access")
        return [entry["tenant_id"] for entry in access["flavor_access"]]

    stack = await stoker.create(stack_with(extra_specs={"mine:a": 1, "mine:b": "x"}))
    flavor_id, own = await stack.physical_id("size"), (await cloud.account()).project_id
    assert await projects() == [own]
    await stack.update(stack_with(extra_specs={"mine:a": 2}, tenants=["alt"]))
    assert (await stack.outputs())["specs"] == {"mine:a": "2"}
    assert len(await projects()) == 1
    assert await projects() != [own]
    await stack.delete()
    assert await is_gone(cloud, "compute", f"/flavors/{flavor_id}")


async def test_an_aggregate_is_emptied_before_it_is_deleted(stoker, cloud):
    await require_admin(cloud)
    name = unique("hosts")
    stack = await stoker.create(hot(hosts=resource("Nova::HostAggregate", name=name, metadata={"a": 1})))
    await stack.update(hot(hosts=resource("Nova::HostAggregate", name=name, metadata={"b": 2}, hosts=["lab"])))
    path = f"/os-aggregates/{await stack.physical_id('hosts')}"
    shown = (await cloud.get("compute", path))["aggregate"]
    assert (shown["hosts"], shown["metadata"]) == (["lab"], {"b": "2"})
    await cloud.post("compute", f"{path}/action", {"remove_host": {"host": "lab"}})
    await stack.patch(converge=True)
    assert (await cloud.get("compute", path))["aggregate"]["hosts"] == ["lab"]
    await stack.delete()
    assert await is_gone(cloud, "compute", path)


@pytest.mark.parametrize(
    ("kind", "service", "one", "other"),
    [("Nova::Quota", "compute", "cores", "key_pairs"), ("Cinder::Quota", "block-storage", "volumes", "backups")],
)
async def test_a_limit_that_is_dropped_goes_back_to_its_default(stoker, cloud, kind, service, one, other):
    await require_admin(cloud)
    project = (await cloud.get("identity", "/projects", query={"name": "alt"}))["projects"][0]["id"]

    async def limits():
        shown = (await cloud.get(service, f"/os-quota-sets/{project}"))["quota_set"]
        return shown[one], shown[other]

    usual = await limits()
    stack = await stoker.create(hot(quota=resource(kind, project="alt", **{one: 777, other: 888})))
    assert await limits() == (777, 888)
    await stack.update(hot(quota=resource(kind, project="alt", **{one: 999})))
    assert await limits() == (999, usual[1])
    await stack.delete()
    assert await limits() == usual


async def test_a_server_over_the_quota_fails_with_novas_reason(stoker, sandbox, cloud, names):
    quota = resource("Nova::Quota", project=(await cloud.account()).project_id, instances=0)
    stack = await stoker.create(hot(quota=quota, web=server(names) | {"depends_on": "quota"}), expect="CREATE_FAILED")
    assert "Quota exceeded for instances" in await stack.reason()
    await stack.delete()


@pytest.mark.parametrize("kind", ["Nova::Quota", "Cinder::Quota", "Neutron::Quota"])
async def test_the_service_keeps_every_limit(stoker, cloud, kind):
    await require_admin(cloud)
    limits = dict.fromkeys(find_type(f"OS::{kind}").properties.keys() - {"project"}, 321)
    quota = resource(kind, project=ref("project"), **limits)
    stack = await stoker.create(hot({"kept": ["quota", "show"]}, project=resource("Keystone::Project"), quota=quota))
    assert (await stack.outputs())["kept"].items() >= limits.items()
    await stack.delete()


async def test_a_limit_that_nova_only_pretends_to_set_fails(stoker, sandbox):
    sandbox.world.tables["ignored quotas"]["compute"] = {}
    try:
        stack = await stoker.create(hot(quota=resource("Nova::Quota", project="alt", cores=7)), expect="CREATE_FAILED")
    finally:
        del sandbox.world.tables["ignored quotas"]["compute"]
    assert "did not set these limits: cores" in await stack.reason()


async def test_a_group_beyond_the_first_page_is_found_after_a_lost_reply(stoker, sandbox, monkeypatch):
    group = resource("Nova::ServerGroup")
    stack = await stoker.create(hot(first=group))
    before = set(sandbox.objects("server_groups"))
    monkeypatch.setattr(sandbox.world.collections["server_groups"], "page_size", 1)
    sandbox.drop_reply("POST", "/os-server-groups$")
    await stack.update(hot(first=group, second=group))
    assert sandbox.objects("server_groups").keys() - before == {await stack.physical_id("second")}
    await stack.delete()
