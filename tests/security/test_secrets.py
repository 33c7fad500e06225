"""The secret key can be changed, and hidden values stay out of what is not encrypted."""

import pytest
from structlog.testing import capture_logs

from stoker.api.replies import reply_to_error
from stoker.engine.store import keys
from stoker.schemas.errors import Unavailable
from tests.api.documents import template, value
from tests.support.client import Client, Stack
from tests.support.processes import run, variables

OLD, NEW = "the old secret key", "the new secret key"
HIDDEN = {"word": {"type": "string", "hidden": True}}
STACK = template(
    {"it": value({"get_param": "word"}), "handle": {"type": "OS::Heat::WaitConditionHandle"}},
    parameters=HIDDEN,
    outputs={"word": {"value": {"get_attr": ["it", "value"]}}},
)


async def test_after_a_reseal_the_old_secret_can_be_dropped(launch, database_url, http, usual_settings):
    def client(running):
        return Client(http, running[0], usual_settings["token"], "p")

    async with launch(database_url=database_url, secret_key=OLD) as running:
        made = await client(running).create(STACK, parameters={"word": "sesame"})
        guest_token = (await made.resource("handle"))["attributes"]["token"]
        claim = running[1].database.vault.key("an address")
    with pytest.raises(Unavailable, match="STOKER_SECRET_KEY"):
        async with launch(database_url=database_url, secret_key=NEW):
            pass

    both = {"database_url": database_url, "secret_key": NEW, "old_secret_keys": f'["{OLD}"]'}
    resealed = await run("stoker", "db", "reseal", env=variables(both))
    assert resealed.returncode == 0 and "resources: 2" in resealed.stdout, resealed

    async with launch(database_url=database_url, secret_key=NEW) as running:
        stack = Stack(client(running), made.name, made.id)
        assert running[1].database.vault.key("an address") == claim
        assert not await keys.reseal(running[1].database)
        await stack.patch()
        assert await stack.outputs() == {"word": "sesame"}
        assert (await stack.resource("handle"))["attributes"]["token"] == guest_token
        await stack.delete()


async def test_a_guest_that_quotes_a_hidden_value_puts_it_in_no_event_and_no_log(stoker):
    condition = {"type": "OS::Heat::WaitCondition", "properties": {"handle": {"get_resource": "handle"}, "timeout": 60}}
    waiting = STACK | {"resources": STACK["resources"] | {"wait": condition}}
    stack = await stoker.create(waiting, parameters={"word": "open sesame"}, expect=None)
    await stack.wait_resource("wait", "CREATE_IN_PROGRESS")

    with capture_logs() as log:
        await stack.signal("handle", {"status": "FAILURE", "reason": "cannot log in with open sesame"})
        await stack.wait("CREATE_FAILED")

    for told in repr(await stack.events()), repr(log):
        assert "cannot log in with" in told and "sesame" not in told


def test_an_unforeseen_error_is_logged_without_its_text():
    with capture_logs() as log:
        try:
            int(OLD)
        except ValueError as error:
            assert reply_to_error(error).status_code == 500
    assert "ValueError" in repr(log) and __file__ in repr(log) and OLD not in repr(log)
