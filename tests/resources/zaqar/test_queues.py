import json
from urllib.parse import parse_qs

from stoker.resources.guests.zaqar import CLIENT
from tests.support.optional import writer
from tests.support.stories import ref

template = writer("Zaqar")


def queue(**metadata):
    return template(
        {"shown": ["jobs", "show"], "query": ["door", "query_str"]},
        jobs=("Queue", {"metadata": metadata}),
        door=("SignedQueueURL", {"queue": ref("jobs"), "methods": ["POST", "GET"], "ttl": 600}),
        work=("OS::Mistral::Workflow", {"type": "direct", "tasks": [{"name": "a", "action": "std.noop"}]}),
        trigger=("MistralTrigger", {"queue_name": ref("jobs"), "workflow_id": ref("work")}),
    )


async def test_a_queue_with_a_signed_url_and_a_workflow_for_its_messages(stoker, sandbox):
    stack = await stoker.create(queue(old=1, kept=1))
    await stack.update(queue(kept=2))
    outputs = await stack.outputs()
    assert outputs["shown"] == {"metadata": {"kept": 2}}
    query = parse_qs(outputs["query"])
    assert (query["queue_name"], query["methods"]) == ([await stack.physical_id("jobs")], ["GET,POST"])
    trigger = sandbox.objects("subscriptions")[await stack.physical_id("trigger")]
    assert trigger["subscriber"] == f"trust+{sandbox.url}/workflowv2/v2/executions"
    assert json.loads(trigger["options"]["post_data"])["workflow_id"] == await stack.physical_id("work")
    await stack.delete()
    assert trigger["id"] not in sandbox.objects("subscriptions")


def subscribed(subscriber, **more):
    return template(
        jobs=("Queue", {}), hook=("Subscription", {"queue_name": ref("jobs"), "subscriber": subscriber, **more})
    )


async def test_a_subscriber_that_needs_a_trust_has_one_that_lasts_after_each_update(stoker, sandbox):
    async def trust():
        return sandbox.objects("subscriptions")[await stack.physical_id("hook")]["options"]["trust_id"]

    stack = await stoker.create(subscribed("https://hook.invalid/", ttl=600))
    await stack.update(subscribed("trust+https://hook.invalid/", ttl=600))
    first = await trust()
    await stack.update(subscribed("trust+https://hook.invalid/", ttl=600, options={"post_data": "{}"}))
    assert await trust() == first
    await stack.update(subscribed("trust+https://hook.invalid/", ttl=900))
    assert await trust() != first


async def test_the_subscription_of_another_is_not_taken_for_ours(stoker, sandbox):
    first = await stoker.create(subscribed("mailto:a@example.org"))
    same = {"queue_name": await first.physical_id("jobs"), "subscriber": "mailto:a@example.org"}
    second = await stoker.create(template(hook=("Subscription", same)), expect="CREATE_FAILED")
    assert "has this subscriber already" in await second.reason()
    await second.delete()
    assert await first.physical_id("hook") in sandbox.objects("subscriptions")


async def test_a_queue_and_a_subscription_are_found_beyond_the_first_page(stoker, sandbox, cloud):
    for number in range(12):
        await cloud.put("messaging", f"/queues/a{number}-paged", {}, headers=CLIENT)
    await cloud.put("messaging", "/queues/paged", {}, headers=CLIENT)
    second = await stoker.create(template(jobs=("Queue", {"name": "paged"})), expect="CREATE_FAILED")
    assert "exists already" in await second.reason()

    hooks = {
        f"hook{n}": ("Subscription", {"queue_name": "paged", "subscriber": f"mailto:{n}@a.test"}) for n in range(12)
    }
    await stoker.create(template(**hooks))
    assert sum(each["source"] == "paged" for each in sandbox.objects("subscriptions").values()) == 12


async def test_a_signed_url_adopted_from_heat_keeps_its_attributes(start_stoker, sandbox):
    stoker = await start_stoker(abandon_and_adopt=True)
    shown = {name: ["door", name] for name in ("query_str", "methods", "signature")}
    wanted = template(shown, door=("SignedQueueURL", {"queue": "jobs"}))
    kept = {"signature": "abc", "expires": "soon", "project": "p", "paths": '["/m"]', "methods": '["GET", "PUT"]'}
    exported = {"resources": {"door": {"resource_id": "old-door", "resource_data": kept}}}
    stack = await stoker.create(wanted, adopt_stack_data=json.dumps(exported), expect="ADOPT_COMPLETE")
    query = "signature=abc&expires=soon&paths=%2Fm&methods=GET%2CPUT&project_id=p&queue_name=jobs"
    assert await stack.outputs() == {"query_str": query, "methods": ["GET", "PUT"], "signature": "abc"}
