"""Wait conditions, their handles, and every way of signalling one."""

import asyncio
import json

import pytest

from stoker.resources.host import REREAD_SECONDS
from stoker.sandbox.guest.wire import Wire
from tests.support.groups import heat
from tests.support.guests import nova_server
from tests.support.optional import require
from tests.support.stories import hot, ref
from tests.support.waiting import eventually


def template(transport="TOKEN_SIGNAL", count=1, timeout=60):
    return hot(
        {"data": ["wait", "data"]},
        handle=heat("WaitConditionHandle", signal_transport=transport),
        wait=heat("WaitCondition", handle=ref("handle"), count=count, timeout=timeout),
    )


def cfn_template(handle="AWS::CloudFormation::WaitConditionHandle"):
    wait = {"type": "AWS::CloudFormation::WaitCondition", "properties": {"Handle": ref("handle"), "Timeout": 60}}
    return hot({"url": ref("handle"), "data": ["wait", "Data"]}, handle={"type": handle}, wait=wait)


async def sender(stack, transport="TOKEN_SIGNAL"):
    """Signals as a guest would, with nothing but the handle's attributes."""
    given = (await stack.wait_resource("handle", "CREATE_COMPLETE"))["attributes"]
    wire, details = Wire(stack.client.session), json.loads(given["signal"])

    async def send(body):
        if transport == "TOKEN_SIGNAL":
            await wire.call("POST", given["endpoint"], body, given["token"])
        elif transport == "HEAT_SIGNAL":
            place = {"stack_id": f"{stack.name}/{stack.id}", "resource_name": "handle", "signal_transport": transport}
            await wire.answer({"inputs": [{"name": k, "value": v} for k, v in (details | place).items()]}, body)
        elif transport == "ZAQAR_SIGNAL":
            await wire.post(details, body)
        elif transport == "NO_SIGNAL":
            await stack.signal("handle", body)
        else:
            await wire.call("PUT", details["alarm_url"], body)

    return send


async def data_of(stack):
    return json.loads((await stack.outputs())["data"])


async def twenty_at_once(stoker, transport):
    stack = await stoker.create(template(transport, count=20), expect=None)
    send = await sender(stack, transport)
    await asyncio.gather(*(send({"data": number}) for number in range(20)))
    await stack.wait("CREATE_COMPLETE", seconds=15)
    assert sorted((await data_of(stack)).values()) == list(range(20))
    await stack.delete()


@pytest.mark.cloud
@pytest.mark.parametrize("transport", ["TOKEN_SIGNAL", "CFN_SIGNAL", "HEAT_SIGNAL", "NO_SIGNAL"])
async def test_twenty_guests_signal_at_once_and_all_are_kept(stoker, transport):
    await twenty_at_once(stoker, transport)


@pytest.mark.parametrize(("transport", "service"), [("TEMP_URL_SIGNAL", "object-store"), ("ZAQAR_SIGNAL", "messaging")])
async def test_twenty_signals_left_in_the_cloud_are_all_collected(stoker, cloud, transport, service):
    await require(cloud, service)
    await twenty_at_once(stoker, transport)


async def test_a_repeated_id_counts_once_and_a_higher_count_waits_for_more(stoker):
    stack = await stoker.create(template(count=2), expect=None)
    send = await sender(stack)
    await send({"id": "2", "data": "first"})
    await send({"id": "2", "data": "again"})
    assert await stack.status() == "CREATE_IN_PROGRESS"
    await send(None)
    await stack.wait("CREATE_COMPLETE")
    assert await data_of(stack) == {"2": "again", "3": None}

    await stack.update(template(count=3), expect=None)
    await stack.wait_resource("wait", "UPDATE_IN_PROGRESS")
    await send({})
    await stack.wait("UPDATE_COMPLETE")


async def test_an_adopted_handle_keeps_its_signals_and_numbers_the_next_after_them(start_stoker):
    stoker = await start_stoker(abandon_and_adopt=True)
    first = await stoker.create(template("NO_SIGNAL", count=2), expect=None)
    send = await sender(first, "NO_SIGNAL")
    await send({"id": "3", "data": "a"})
    await send({"data": "b"})
    await first.wait("CREATE_COMPLETE")
    data = json.dumps(await stoker.ok("DELETE", f"{first.path}/abandon"))
    stack = await stoker.create(template("NO_SIGNAL", count=2), adopt_stack_data=data, expect="ADOPT_COMPLETE")
    await stack.update(template("NO_SIGNAL", count=3), expect=None)
    await stack.signal("handle", {"id": "2", "data": "again"})
    assert await stack.status() == "UPDATE_IN_PROGRESS"
    await stack.signal("handle", {"data": "c"})
    await stack.wait("UPDATE_COMPLETE")
    assert list((await data_of(stack)).items()) == [("3", "a"), ("2", "again"), ("4", "c")]


async def test_a_signal_reaches_each_condition_on_its_handle_however_it_came_by_that(stoker):
    def waiting_for(handle):
        return heat("WaitCondition", handle=handle, timeout=600)

    handle, relay = heat("WaitConditionHandle"), heat("Value", value=ref("handle"))
    waits = {"direct": ref("handle"), "relayed": {"get_attr": ["relay", "value"]}, "apart": ref("other")}
    waits = {name: waiting_for(each) for name, each in waits.items()}
    stack = await stoker.create(hot(handle=handle, other=handle, relay=relay, **waits), expect=None)

    async def waiting(*names):
        listed = (await stoker.ok("GET", f"{stack.path}/why"))["waiting"]
        return sorted((each["path"], each["for"]) for each in listed) == [(name, "a signal") for name in names]

    await eventually(lambda: waiting("apart", "direct", "relayed"))
    await stack.signal("handle")
    await eventually(lambda: waiting("apart"), seconds=REREAD_SECONDS / 2)  # woken, and not by looking again


async def test_one_failure_fails_it_with_the_guests_reason(stoker):
    stack = await stoker.create(template(count=5), expect=None)
    await (await sender(stack))({"status": "FAILURE", "reason": "no route to the mirror"})
    await stack.wait("CREATE_FAILED")
    assert "no route to the mirror" in await stack.reason()
    await stack.delete()


async def test_a_time_out_says_how_many_came(stoker):
    stack = await stoker.create(template(count=2, timeout=1), expect="CREATE_FAILED")
    assert "0 of 2 received" in await stack.reason()


@pytest.mark.parametrize("body", [{"status": "DONE"}, {"stauts": "SUCCESS"}, [1], "ok"])
async def test_a_malformed_signal_is_refused_and_not_counted(stoker, body):
    stack = await stoker.create(template(), expect=None)
    await stack.wait_resource("handle", "CREATE_COMPLETE")
    response = await stoker.request("POST", f"{stack.path}/resources/handle/signal", json=body)
    assert response.status == 400
    assert await stack.metadata("handle") == {}


async def test_anything_but_a_handle_fails_at_once(stoker):
    wait = heat("WaitCondition", handle=ref("other"), timeout=600)
    stack = await stoker.create(hot(other=heat("RandomString"), wait=wait), expect="CREATE_FAILED")
    assert "not a wait condition handle" in await stack.reason()


async def test_an_update_handle_makes_each_update_wait_at_a_new_url(stoker):
    async def signal(data):
        url = (await stack.outputs())["url"]
        body = {"Status": "SUCCESS", "Reason": "up", "UniqueId": "node", "Data": data}
        assert (await stoker.ok("PUT", url, json=body, token=False))["resource"] == "handle"
        return url

    stack = await stoker.create(cfn_template("OS::Heat::UpdateWaitConditionHandle"), expect=None)
    await stack.wait_resource("wait", "CREATE_IN_PROGRESS")
    first = await signal("one")
    await stack.wait("CREATE_COMPLETE")

    await stack.patch(expect=None)
    await stack.wait_resource("wait", "CREATE_IN_PROGRESS")
    await signal("two")
    await stack.wait("UPDATE_COMPLETE")
    assert await data_of(stack) == {"node": "two"}
    assert (await stoker.request("PUT", first, json={}, token=False)).status == 403


async def test_the_sandboxs_guest_answers_the_handles_in_its_script(stoker, sandbox, names):
    script = "#!/bin/sh\nNOTIFY\nfalse || NOTIFY -d '{\"status\": \"FAILURE\"}'\nNOTIFY\ncfn-signal 'URL'\n"
    parts = {"NOTIFY": {"get_attr": ["notify", "curl_cli"]}, "URL": ref("handle")}
    user_data = {"str_replace": {"template": script, "params": parts}}
    whole = cfn_template()
    whole["resources"] |= {
        "notify": heat("WaitConditionHandle"),
        "twice": heat("WaitCondition", handle=ref("notify"), count=2, timeout=60),
        "server": nova_server(names, metadata={}, user_data_format="RAW", user_data=user_data),
    }
    stack = await stoker.create(whole)
    assert len(await stack.metadata("notify")) == 2


async def test_a_letter_counts_once_even_if_another_takes_its_number_or_it_is_adopted(start_stoker):
    stoker = await start_stoker(abandon_and_adopt=True)
    stack = await stoker.create(template("TEMP_URL_SIGNAL", count=2), expect=None)
    send = await sender(stack, "TEMP_URL_SIGNAL")

    async def shows(data):
        return await stack.metadata("handle") == {"1": {"data": data, "reason": "up", "status": "SUCCESS"}}

    await send({"data": "first", "reason": "up"})
    await eventually(lambda: shows("first"))
    await send({"id": "1", "data": "second", "reason": "up"})
    await eventually(lambda: shows("second"))
    await send({"data": "third"})
    await stack.wait("CREATE_COMPLETE")
    assert await data_of(stack) == {"1": "second", "2": "third"}

    exported = json.dumps(await stoker.ok("DELETE", f"{stack.path}/abandon"))
    adopted = await stoker.create(None, adopt_stack_data=exported, expect="ADOPT_COMPLETE")
    assert await data_of(adopted) == {"1": "second", "2": "third"}


async def test_a_handle_with_a_user_for_zaqar_is_not_adopted(start_stoker):
    stoker = await start_stoker(abandon_and_adopt=True)
    stack = await stoker.create(hot(handle=heat("WaitConditionHandle", signal_transport="ZAQAR_SIGNAL")))
    exported = json.dumps(await stoker.ok("GET", f"{stack.path}/export"))
    refused = await stoker.create(None, adopt_stack_data=exported, expect="ADOPT_FAILED")
    assert "user for Zaqar" in await refused.reason()
    await stack.delete()
