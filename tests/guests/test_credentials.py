"""A guest's credential reaches its own resource and nothing else, for as long as that lives."""

import pytest

from stoker.sandbox.guest.wire import Unreachable
from stoker.workers.housekeeping import Housekeeper
from tests.support.groups import heat
from tests.support.guests import Guest, deployment
from tests.support.stories import hot

HANDLES = hot(
    {"token": ["mine", "token"], "endpoint": ["mine", "endpoint"], "url": {"get_resource": "signed"}},
    mine=heat("WaitConditionHandle"),
    other=heat("WaitConditionHandle"),
    signed={"type": "AWS::CloudFormation::WaitConditionHandle"},
)
GOOD = {"Status": "SUCCESS", "Reason": "", "UniqueId": "1", "Data": ""}


async def test_a_token_opens_one_resource_and_none_of_the_users_api(stoker):
    stack, neighbour = await stoker.create(HANDLES), await stoker.create(HANDLES)
    given = await stack.outputs()

    async def status(method, url, token=given["token"], body=None):
        return (await stoker.request(method, url, token=token, json=body)).status

    own = given["endpoint"]
    assert await status("POST", own) == 200
    assert await status("POST", own.replace("/mine/", "/other/")) == 403
    assert await status("GET", own.replace("/mine/signal", "/other/metadata")) == 403
    assert await status("POST", (await neighbour.outputs())["endpoint"]) == 403
    assert await status("POST", own, body={"unset_hook": "pre-delete"}) == 400
    assert await status("POST", own, given["token"][:-1] + "x") == 401
    assert await status("POST", own, False) == 401
    for path in ("/stacks", stack.path, f"{stack.path}/resources/mine/metadata", "/software_configs"):
        assert await status("GET", path) == 401

    await stack.delete()
    assert await status("POST", own) == 401


async def test_a_signed_url_works_only_as_it_was_given(stoker):
    stack = await stoker.create(HANDLES)
    url = (await stack.outputs())["url"]

    async def status(url, method="PUT"):
        return (await stoker.request(method, url, json=GOOD, token=False)).status

    assert await status(url) == 200
    assert await status(url.replace("signed?", "other?")) == 403
    assert await status(url.replace("/waitcondition/", "/signal/"), "POST") == 403
    assert await status(url.partition("&Signature=")[0]) == 400
    assert await stack.metadata("other") == {}


@pytest.mark.parametrize("transport", ["POLL_SERVER_CFN", "POLL_SERVER_HEAT"])
@pytest.mark.parametrize("policy", ["Delete", "Retain"])
async def test_a_server_reads_only_its_own_metadata_and_only_while_the_stack_has_it(stoker, transport, policy):
    server = heat("DeployedServer", software_config_transport=transport) | {"deletion_policy": policy}
    stack = await stoker.create(hot(server=server, other=server))
    guest = await Guest.of(stack)
    assert await guest.offered() == []

    name = guest.settings["collectors"][1]
    for change in ({"path": "other.Metadata", "resource_name": "other"}, {"secret_access_key": "x", "password": "x"}):
        with pytest.raises(Unreachable, match=r"40[13]"):
            await guest.wire.collect({name: guest.settings[name] | change})

    await stack.update(hot(other=server))
    with pytest.raises(Unreachable, match=r"40[13]"):
        await guest.offered()


async def test_another_project_cannot_deploy_to_a_server_or_read_its_configs(stoker):
    stack = await stoker.create(hot(server=heat("DeployedServer"), config=heat("SoftwareConfig", config="secret")))
    stranger, server_id = stoker.as_project(), await stack.physical_id("server")
    run = deployment(server=server_id, signal_transport="NO_SIGNAL")
    await stranger.create(hot(config=heat("SoftwareConfig", config="theirs"), run=run))
    assert await (await Guest.of(stack)).offered() == []
    assert (await stranger.request("GET", f"/software_configs/{await stack.physical_id('config')}")).status == 404


async def test_what_users_and_guests_sent_is_not_readable_in_the_database(stoker):
    config = heat("SoftwareConfig", config="marker-config")
    stack = await stoker.create(
        hot(server=heat("DeployedServer"), config=config, run=deployment(input_values={"a": "marker-input"})),
        expect=None,
    )
    guest = await Guest.of(stack)
    await guest.serve("CREATE", {"deploy_stdout": "marker-output"})
    await stack.wait("CREATE_COMPLETE")
    for table in ("metadata", "guests", "software_configs", "software_deployments"):
        rows = repr([tuple(row) for row in await stoker.engine.database.pool.fetch(f"SELECT * FROM {table}")])
        assert "marker-" not in rows
        assert guest.settings["cfn"]["secret_access_key"] not in rows


async def test_guests_are_handed_the_public_url(start_stoker):
    stoker = await start_stoker(public_url="https://stoker.example/heat/")
    given = await (await stoker.create(HANDLES)).outputs()
    assert given["endpoint"].startswith("https://stoker.example/heat/guest/")
    behind_proxy = given["url"].replace("https://stoker.example/heat", stoker.url)
    await stoker.ok("PUT", behind_proxy, json=GOOD, token=False)


async def test_waiting_for_a_guest_is_refused_when_only_stoker_is_on_loopback(start_stoker, sandbox, monkeypatch):
    nova = next(service for service in sandbox.world.services if service.type == "compute")
    monkeypatch.setattr(nova, "endpoint", lambda project: "https://compute.invalid/v2.1")  # listed, and never called
    stoker = await start_stoker()
    assert "STOKER_PUBLIC_URL" in await stoker.refusal(HANDLES)
    await stoker.create(hot(handle=heat("WaitConditionHandle", signal_transport="NO_SIGNAL")))


async def test_the_rows_of_a_retained_resource_are_swept_up_later(stoker):
    stack = await stoker.create(hot(server=heat("DeployedServer") | {"deletion_policy": "Retain"}))
    key = (await Guest.of(stack)).settings["cfn"]["access_key_id"]
    await stack.delete()
    await Housekeeper(stoker.engine).drop_leftovers()
    assert not await stoker.engine.database.pool.fetch("SELECT FROM guests WHERE id = $1", key)
