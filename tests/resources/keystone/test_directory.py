import uuid
from types import SimpleNamespace

import pytest

from stoker.resources.keystone.links import link_exists
from stoker.resources.lookups import resolve
from stoker.resources.outcomes import Failed
from tests.support.optional import drifted, exists, physical_ids, require, writer
from tests.support.stories import ref

template = writer("Keystone")


@pytest.fixture(autouse=True)
async def admin(cloud):
    await require(cloud, "identity", admin=True)


@pytest.fixture
def word():
    return f"k{uuid.uuid4().hex[:10]}"


def tenant(word, **user):
    inside = {"name": word, "domain": ref("domain")}
    return {
        "domain": ("Domain", {"name": word}),
        "project": ("Project", {**inside, "tags": ["a"]}),
        "role": ("Role", {"name": word}),
        "group": ("Group", {**inside, "roles": [{"role": ref("role"), "domain": ref("domain")}]}),
        "user": ("User", {**inside, **user}),
    }


async def test_a_whole_tenant_is_made_changed_in_place_and_removed(stoker, cloud, word):
    user = {
        "email": "a@example.org",
        "password": "first-secret",
        "default_project": ref("project"),
        "groups": [ref("group")],
        "roles": [{"role": ref("role"), "project": ref("project")}],
    }
    outputs = {"home": ["user", "default_project_id"], "parent": ["project", "parent_id"], "show": ["user", "show"]}
    stack = await stoker.create(template(outputs, **tenant(word, **user)))
    ids, shown = await physical_ids(stack), await stack.outputs()
    grant = "/projects/{project}/users/{user}/roles/{role}".format_map(ids)
    membership = "/groups/{group}/users/{user}".format_map(ids)
    assert (shown["home"], shown["parent"], shown["show"]["description"]) == (ids["project"], ids["domain"], "")
    assert await exists(cloud, "identity", grant)
    assert await exists(cloud, "identity", membership)
    assert await exists(cloud, "identity", "/domains/{domain}/groups/{group}/roles/{role}".format_map(ids))
    assert "first-secret" not in str(await stack.events())
    assert not await drifted(stack)
    await cloud.delete("identity", grant)
    assert await drifted(stack) == {"user"}
    assert await exists(cloud, "identity", grant)

    await stack.update(template(outputs, **tenant(word, enabled=False)))
    assert await physical_ids(stack) == ids
    shown = (await stack.outputs())["show"]
    assert (shown["enabled"], shown.get("email"), shown.get("default_project_id")) == (False, None, None)
    assert not await exists(cloud, "identity", grant)
    assert not await exists(cloud, "identity", membership)

    await stack.delete()
    assert not [kind for kind in ids if await exists(cloud, "identity", f"/{kind}s/{ids[kind]}")]


async def test_a_user_is_found_within_a_domain_and_keeps_a_grant_whose_resource_is_renamed(stoker, cloud, word):
    ids = await physical_ids(await stoker.create(template(**tenant(word), twin=("User", {"name": word}))))
    within = f"{word}{{{word}}}"
    assignment = ("UserRoleAssignment", {"user": within, "roles": [{"role": word, "project": within}]})
    grant = "/projects/{project}/users/{user}/roles/{role}".format_map(ids)
    assert "ambiguous" in await stoker.refusal(template(a=("UserRoleAssignment", {"user": word})))

    stack = await stoker.create(template(before=assignment))
    assert await exists(cloud, "identity", grant)
    await stack.update(template(after=assignment))
    assert await exists(cloud, "identity", grant)
    await stack.delete()
    assert not await exists(cloud, "identity", grant)


async def test_a_domain_that_holds_another_s_user_is_not_deleted(start_stoker, cloud, word):
    stoker = await start_stoker(conflict_seconds=0.1)
    stack = await stoker.create(template(domain=("Domain", {})))
    body = {"user": {"name": word, "domain_id": await stack.physical_id("domain")}}
    stranger = f"/users/{(await cloud.post('identity', '/users', body))['user']['id']}"
    await stack.delete(expect="DELETE_FAILED")
    assert f"user {word}" in await stack.reason()
    await cloud.delete("identity", stranger)
    await stack.delete()


async def test_a_replaced_project_hands_over_its_name_and_gets_it_back_on_rollback(stoker, cloud, word):
    parent = ("Project", {})
    stack = await stoker.create(template(parent=parent, child=("Project", {"name": word})))
    old = await stack.physical_id("child")
    moved = {"parent": parent, "child": ("Project", {"name": word, "parent": ref("parent")})}
    breaks = ("OS::Heat::TestResource", {"value": ref("child"), "fail": True})

    await stack.update(template(**moved, breaks=breaks), disable_rollback=False, expect="ROLLBACK_COMPLETE")
    assert [found["id"] for found in await cloud.list("identity", "/projects", "projects", query={"name": word})] == [
        old
    ]
    await stack.update(template(**moved))
    [found] = await cloud.list("identity", "/projects", "projects", query={"name": word})
    assert found["parent_id"] == await stack.physical_id("parent")


async def test_a_service_is_entered_in_the_catalog(stoker, cloud, word):
    def catalog(**endpoint):
        return template(
            region=("Region", {"id": word, "description": "Far away"}),
            service=("Service", {"type": word}),
            endpoint=("Endpoint", {"service": ref("service"), "url": "http://127.0.0.1:1", **endpoint}),
        )

    stack = await stoker.create(catalog(interface="public", region=ref("region")))
    ids = await physical_ids(stack)
    await stack.update(catalog(interface="admin", region=ref("region")))
    endpoint = (await cloud.get("identity", f"/endpoints/{ids['endpoint']}"))["endpoint"]
    assert (endpoint["interface"], endpoint["region_id"], endpoint["service_id"]) == ("admin", word, ids["service"])
    assert not await drifted(stack)
    await stack.delete()
    assert not [kind for kind in ids if await exists(cloud, "identity", f"/{kind}s/{ids[kind]}")]


async def test_a_grant_needs_exactly_one_scope(stoker):
    assert "either a project or a domain" in await stoker.refusal(
        template(g=("Group", {"roles": [{"role": "member"}]}))
    )


async def test_lost_replies_make_nothing_twice(stoker, sandbox, word):
    tables = ("domains", "projects", "roles", "groups", "users")
    before = {table: len(sandbox.objects(table)) for table in tables}
    for table in tables:
        sandbox.drop_reply("POST", f"/identity/{table}$")
    stack = await stoker.create(template(**tenant(word)))
    assert [len(sandbox.calls_to("POST", f"/identity/{table}$")) for table in tables] == [1] * 5
    await stack.delete()
    assert {table: len(sandbox.objects(table)) for table in tables} == before


async def test_a_region_moves_under_another_and_out_again(stoker, cloud, word):
    def regions(**child):
        return template(top=("Region", {"id": f"{word} top"}), low=("Region", {"id": word, **child}))

    async def parent():
        return (await cloud.get("identity", f"/regions/{word}"))["region"]["parent_region_id"]

    stack = await stoker.create(regions(parent_region=ref("top")))
    assert await parent() == f"{word} top"
    await stack.update(regions())
    assert await parent() is None
    await stack.delete()


async def test_an_adopted_assignment_takes_its_grants_with_it(start_stoker, cloud, word):
    stoker = await start_stoker(abandon_and_adopt=True)
    owner = await stoker.create(template(group=("Group", {}), role=("Role", {}), project=("Project", {})))
    ids = await physical_ids(owner)
    grant = {"group": ids["group"], "roles": [{"role": ids["role"], "project": ids["project"]}]}
    path = "/projects/{project}/groups/{group}/roles/{role}".format_map(ids)
    await cloud.put("identity", path)

    data = {"template": template(grant=("GroupRoleAssignment", grant)), "resources": {"grant": {"resource_id": word}}}
    await (await stoker.create(None, adopt_stack_data=data, expect="ADOPT_COMPLETE")).delete()
    assert not await link_exists(SimpleNamespace(cloud=cloud), path)

    stack = await stoker.create(data["template"])
    assert await link_exists(SimpleNamespace(cloud=cloud), path)
    await stack.delete()
    await owner.delete()


async def test_an_endpoint_is_found_after_a_lost_reply(stoker, sandbox):
    sandbox.drop_reply("POST", "/endpoints$")
    door = {"service": ref("service"), "interface": "public", "url": "https://door.invalid"}
    stack = await stoker.create(template(service=("Service", {"type": "doors"}), door=("Endpoint", door)))
    made = [each["id"] for each in sandbox.objects("endpoints").values() if each["url"] == door["url"]]
    assert made == [await stack.physical_id("door")]
    await stack.delete()


async def test_a_list_that_keystone_cuts_short_never_passes_for_the_whole(stoker, cloud, sandbox, word, monkeypatch):
    regions = {name: ("Region", {"id": word + name}) for name in "ab"}
    stack = await stoker.create(template(**regions, project=("Project", {})))
    for table in ("regions", "projects"):
        monkeypatch.setattr(sandbox.world.collections[table], "page_size", 1)
    assert len(await cloud.list("identity", "/projects", "projects")) == len(sandbox.objects("projects"))
    with pytest.raises(Failed, match="cut its list of regions short"):
        await cloud.list("identity", "/regions", "regions")
    assert [await resolve(cloud, "keystone.region", word + name) for name in "ab"] == [word + "a", word + "b"]
    await stack.delete()
