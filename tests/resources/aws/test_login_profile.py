import json
import uuid

from tests.support.optional import exists, require
from tests.support.stories import hot, ref


def user(password):
    return hot(
        {"name": ref("user")},
        user={"type": "AWS::IAM::User", "properties": {"LoginProfile": {"Password": password}}},
        key={"type": "AWS::IAM::AccessKey", "properties": {"UserName": ref("user")}},
    )


async def test_a_user_with_a_password_logs_in_to_keystone_for_as_long_as_its_stack_runs(stoker, cloud, http):
    await require(cloud, "identity", admin=True)

    async def log_in(password):
        identity = {"methods": ["password"], "password": {"user": {"id": user_id, "password": password}}}
        body = {"auth": {"identity": identity, "scope": {"project": {"id": project}}}}
        async with http.post(f"{await cloud.endpoint('identity')}/auth/tokens", json=body) as reply:
            return (await reply.json()).get("token")

    stack = await stoker.create(user("open sesame"))
    user_id = await stack.physical_id("user")
    name = (await stack.outputs())["name"]
    projects = await cloud.list("identity", "/projects", "projects")
    [project] = [each["id"] for each in projects if each["name"] == name]
    token = await log_in("open sesame")
    assert [role["name"] for role in token["roles"]] == ["heat_stack_user"]
    assert token["user"]["name"] == name
    assert project != (await cloud.account()).project_id and not await log_in("another")
    events = [await stoker.ok("GET", each["links"][0]["href"]) for each in await stack.events(resource_name="user")]
    assert "LoginProfile" in str(events) and "sesame" not in str(events)

    await stack.act("suspend")
    assert not await log_in("open sesame")
    await stack.act("resume")
    assert await log_in("open sesame")
    await stack.delete()
    assert not await exists(cloud, "identity", f"/users/{user_id}")
    assert not await exists(cloud, "identity", f"/projects/{project}")


async def test_adopt_data_cannot_aim_stokers_account_at_another_user(start_stoker, cloud):
    await require(cloud, "identity", admin=True)
    stoker = await start_stoker(abandon_and_adopt=True)
    victim = await stoker.create(user("open sesame"))
    user_id, name = await victim.physical_id("user"), (await victim.outputs())["name"]
    forged = {"user": {"resource_id": user_id, "resource_data": {"login": name}}}
    data = {"template": hot(user={"type": "AWS::IAM::User"}), "resources": forged}

    stack = await stoker.create(None, adopt_stack_data=json.dumps(data), expect="ADOPT_COMPLETE")
    await stack.act("suspend")
    await stack.delete()

    assert (await cloud.get("identity", f"/users/{user_id}"))["user"]["enabled"]
    await victim.delete()


async def test_a_user_with_a_password_is_neither_adopted_nor_taken_over_nor_imported(start_stoker):
    stoker = await start_stoker(abandon_and_adopt=True)
    export = {"name": "app", "id": str(uuid.uuid4()), "project_id": stoker.project, "template": user("open sesame")}
    export |= {"action": "CREATE", "status": "COMPLETE", "resources": {}}

    assert "user: It cannot be adopted" in await stoker.refusal(None, adopt_stack_data=json.dumps(export))
    assert "user: It cannot be adopted" in (await stoker.request("POST", "/takeovers", json={"export": export})).text
    stack, body = await stoker.create(hot()), {"template": user("open sesame"), "imports": {"user": "someone"}}
    assert "Cannot import someone as user" in (await stoker.request("POST", f"{stack.path}/plan", json=body)).text
