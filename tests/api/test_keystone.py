"""Keystone mode, on the sandbox's Keystone: who is let in, what they may do, and in whose name work goes on."""

import re
import time

import pytest

from stoker.api.app import ROUTERS
from stoker.api.policy import DEFAULTS
from stoker.workers.housekeeping import Housekeeper
from tests.api.documents import error_of, names, template, value
from tests.support.client import Client, Stack
from tests.support.waiting import eventually

NETWORK = template({"net": {"type": "OS::Neutron::Net"}})
ROUTES = [
    (method, route.path_format, route.openapi_extra["x-policy-rule"])
    for router in ROUTERS
    for route in router.routes
    if route.path.startswith("/v1/{project}")
    for method in route.methods
]


@pytest.fixture(scope="module")
async def service(launch, shared_sandbox):
    if not shared_sandbox:
        pytest.skip("needs the sandbox")
    async with launch(auth="keystone") as running:
        yield running


@pytest.fixture
async def log_in(service, sandbox, http):
    """Gives a client with a new token of that user. With `roles`, the token has only those."""
    clients = []

    async def log_in(name, roles=None, at=service[0]):
        own = {"name": name, "domain": {"id": "default"}}
        identity = {"methods": ["password"], "password": {"user": own | {"password": name}}}
        body = {"auth": {"identity": identity, "scope": {"project": own}}}
        async with http.post(f"{sandbox.url}/identity/v3/auth/tokens", json=body) as answer:
            token, project = answer.headers["X-Subject-Token"], (await answer.json())["token"]["project"]["id"]
        if roles is not None:
            sandbox.objects("tokens")[token]["roles"] = [{"id": role, "name": role} for role in roles]
        clients.append(Client(http, at, token, project, service[1]))
        return clients[-1]

    yield log_in
    for client in clients:
        await client.clear_away(1)
    await Housekeeper(service[1]).retire_credentials(grace=0)


def address(path, project, stack):
    known = {"project": project, "owner": project, "stack_name": stack.name, "stack_id": stack.id, "identity": stack.id}
    return re.sub(r"{(\w+)}", lambda match: known.get(match[1], "a"), path)


async def test_a_token_is_checked_once_and_a_bad_one_is_challenged(log_in, sandbox):
    demo = await log_in("demo")
    for _ in range(3):
        await demo.ok("GET", "/stacks")
    assert len(sandbox.calls_to("GET", "auth/tokens")) == 1
    refused = await demo.request("GET", "/stacks", token="wrong")
    assert refused.status == 401
    assert refused.headers["WWW-Authenticate"].startswith(f'Keystone uri="{sandbox.url}')


async def test_a_remembered_token_still_expires(log_in, sandbox):
    demo = await log_in("demo")
    sandbox.objects("tokens")[demo.token]["expires"] = time.time() + 1.5
    await demo.ok("GET", "/stacks")

    async def refused():
        return (await demo.request("GET", "/stacks")).status == 401

    await eventually(refused, seconds=3)


async def test_without_keystone_the_answer_is_to_try_later(log_in, sandbox):
    demo = await log_in("demo")
    outage = sandbox.fail("GET", "auth/tokens", 503, times=None)
    assert (await demo.request("GET", "/stacks")).status == 503
    outage.release()
    await demo.ok("GET", "/stacks")


async def test_every_route_keeps_projects_apart(log_in):
    demo, alt = await log_in("demo"), await log_in("alt")
    stack = await demo.create(template({"a": value(1)}))
    assert len(ROUTES) > 40
    for method, path, _ in ROUTES:
        theirs = address(path, demo.project, stack)
        assert (await alt.request(method, theirs, token=False)).status == 401, (method, path)
        assert (await alt.request(method, theirs)).status == 403, (method, path)
        if "{stack_id}" in path or "{identity}" in path:
            answer = await alt.request(method, address(path, alt.project, stack))
            assert error_of(answer) == (404, "EntityNotFound"), (method, path)
    assert await stack.status() == "CREATE_COMPLETE"


async def test_every_route_obeys_a_known_rule(log_in):
    stack = await (await log_in("demo")).create(template({"a": value(1)}))
    nobody, reader = await log_in("demo", roles=["bystander"]), await log_in("demo", roles=["reader"])
    for method, path, rule in ROUTES:
        url = address(path, nobody.project, stack)
        assert rule in DEFAULTS
        assert (await nobody.request(method, url)).status == 403, (method, path)
        if method in ("PUT", "PATCH", "DELETE") and "{identity}" not in path:
            assert (await reader.request(method, url, json={})).status == 403, (method, path)
    assert (await reader.request("POST", f"{stack.path}/actions", json={"suspend": None})).status == 403
    assert (await reader.ok("GET", stack.path))["stack"]["stack_owner"] == "demo"


async def test_types_for_admins_are_neither_offered_nor_made_for_others(log_in):
    demo, admin = await log_in("demo"), await log_in("admin")
    for name in "OS::Nova::Flavor", "OS::Keystone::User":
        assert name in (await admin.ok("GET", "/resource_types"))["resource_types"]
        assert name not in (await demo.ok("GET", "/resource_types"))["resource_types"]
        body = {"stack_name": "a", "template": template({"a": {"type": "c.yaml"}})}
        refused = await demo.request(
            "POST", "/stacks", json=body | {"files": {"c.yaml": template({"a": {"type": name}})}}
        )
        assert refused.status == 403 and name in refused.text


async def test_an_operators_file_overrides_the_defaults(log_in, start_stoker, tmp_path):
    file = tmp_path / "policy.yaml"
    file.write_text('"stacks:index": "!"\n"service:index": ""\n"resource_types:OS::Heat::*": "role:admin"\n')
    demo = await log_in("demo", at=(await start_stoker(workers=0, auth="keystone", policy_file=file)).url)
    for path, status in (
        ("/stacks", 403),
        ("/services", 200),
        ("/resource_types/OS::Heat::None", 403),
        ("/build_info", 200),
    ):
        assert (await demo.request("GET", path)).status == status, path


async def test_an_admin_reaches_any_stack_and_what_it_adds_belongs_to_the_owner(log_in, sandbox):
    demo, admin = await log_in("demo"), await log_in("admin")
    made = await demo.create(template())
    assert names((await admin.ok("GET", f"/stacks?id={made.id}"))["stacks"], "project") == [demo.project]
    assert (await admin.request("GET", "/stacks?global_tenant=true")).status == 403
    stack = await Stack(admin, made.name, made.id).update(NETWORK)
    assert sandbox.objects("networks")[await stack.physical_id("net")]["project_id"] == demo.project
    await stack.delete()


async def test_work_outlives_the_callers_token(log_in, sandbox):
    demo = await log_in("demo")
    held = sandbox.hold("POST", "/network/networks")
    made = await demo.create(NETWORK, expect=None)
    await held.reached.wait()
    del sandbox.objects("tokens")[demo.token]
    held.release()
    stack = await Stack(await log_in("demo"), made.name, made.id).wait("CREATE_COMPLETE")
    assert sandbox.objects("networks")[await stack.physical_id("net")]["project_id"] == demo.project
    await stack.delete()


async def test_a_trust_lasts_exactly_as_long_as_it_is_needed(log_in, sandbox):
    demo, before = await log_in("demo"), set(sandbox.objects("trusts"))

    async def trusts():
        await Housekeeper(demo.engine).retire_credentials(grace=0)
        return set(sandbox.objects("trusts")) - before

    stack = await demo.create(NETWORK)
    (first,) = await trusts()
    await demo.refusal(template({"a": {"type": "Absent"}}))
    assert await trusts() == {first}
    await stack.patch()
    (second,) = await trusts()
    assert second != first
    del sandbox.objects("trusts")[second]  # as when its trustor's account is removed
    await stack.delete()
    assert await trusts() == set()


async def test_a_caller_who_cannot_delegate_works_on_its_own_token_until_that_ends(log_in, sandbox):
    demo = await log_in("demo")
    sandbox.fail("POST", "OS-TRUST", 403, times=None)
    held = sandbox.hold("POST", "/network/networks")
    made = await demo.create(NETWORK, expect=None)
    await held.reached.wait()
    del sandbox.objects("tokens")[demo.token]
    held.release()
    stack = await Stack(await log_in("demo"), made.name, made.id).wait("CREATE_FAILED")
    assert "token has expired" in await stack.reason()
    await stack.update(NETWORK)
    await stack.delete()


async def test_a_token_that_comes_from_a_trust_is_used_as_it_is(log_in, sandbox, clouds, cloud):
    me = await cloud.account()
    parties = {"trustor_user_id": me.user_id, "trustee_user_id": me.user_id, "project_id": me.project_id}
    trust = {"trust": parties | {"impersonation": True, "roles": [{"name": "member"}, {"name": "reader"}]}}
    trust_id = (await cloud.post("identity", "/OS-TRUST/trusts", trust))["trust"]["id"]
    service = (await log_in("admin")).as_project(me.project_id, await clouds.open({"trust_id": trust_id}).token())
    sandbox.fail("POST", "OS-TRUST", 400, times=None)

    await (await service.create(NETWORK)).delete()

    await cloud.delete("identity", f"/OS-TRUST/trusts/{trust_id}")


async def test_a_type_that_only_turns_up_at_run_time_obeys_the_policy_too(start_stoker, log_in, tmp_path):
    file = tmp_path / "policy.yaml"
    file.write_text('"resource_types:OS::Heat::RandomString": "role:admin"\n')
    url = (await start_stoker(auth="keystone", policy_file=file)).url
    members = {"resource_def": {"type": {"get_attr": ["kind", "value"]}}}
    group = {"type": "OS::Heat::ResourceGroup", "properties": members}
    computed = template({"kind": value("OS::Heat::RandomString"), "group": group})

    await (await log_in("admin", at=url)).create(computed)
    refused = await (await log_in("demo", at=url)).create(computed, expect="CREATE_FAILED")

    assert "not authorized to use resource_types:OS::Heat::RandomString" in await refused.reason()


async def test_a_trust_that_never_reached_a_stack_is_found_and_revoked(log_in, sandbox):
    demo = await log_in("demo")
    await demo.create(template())
    await Housekeeper(demo.engine).retire_credentials(grace=0)
    in_use = set(sandbox.objects("trusts"))
    sandbox.drop_reply("POST", "OS-TRUST")  # which leaves Stoker knowing as little as a crash would

    assert (await demo.request("POST", "/stacks", json={"stack_name": "a", "template": template()})).status == 503
    await Housekeeper(demo.engine).retire_credentials(grace=0)
    assert len(set(sandbox.objects("trusts")) - in_use) == 1  # for all that a worker knows, the request still runs

    an_hour_later = "UPDATE credentials SET unused_since = unused_since - interval '1 hour'"
    await demo.engine.database.pool.execute(an_hour_later)
    await Housekeeper(demo.engine).retire_credentials(grace=0)
    assert set(sandbox.objects("trusts")) == in_use
