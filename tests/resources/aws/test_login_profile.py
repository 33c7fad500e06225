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
    [project] = [each["id"] for each in projects if each["name"].startswith(f"stoker-guest-{name[-12:]}")]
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
