"""Files that come from Swift, and events that go to Zaqar."""

import pytest
import yaml

from tests.support.groups import heat
from tests.support.stories import hot
from tests.support.waiting import eventually


async def test_a_stacks_files_come_from_a_container(stoker, sandbox, cloud):
    container = f"/{stoker.project}"
    await cloud.put("object-store", container)
    child = hot({"text": {"get_file": "words/hello.txt"}})
    await cloud.put("object-store", f"{container}/child.yaml", yaml.safe_dump(child).encode())
    await cloud.put("object-store", f"{container}/words/hello.txt", b"hello")

    template = hot({"text": ["child", "text"]}, child={"type": "child.yaml"})
    assert await (await stoker.create(template, files_container=stoker.project)).outputs() == {"text": "hello"}


async def test_every_event_reaches_the_queue_in_order_with_secrets_masked(stoker, sandbox):
    template = hot(text=heat("Value", value={"get_param": "key"}))
    template["parameters"] = {"key": {"type": "string", "hidden": True, "default": "hush-hush"}}
    sinks = [{"type": "zaqar-queue", "target": stoker.project, "ttl": 120}]
    stack = await stoker.create(template, environment={"event_sinks": sinks})
    await stack.delete()
    events = [(event["resource_name"], event["resource_status"]) for event in await stack.events(sort_dir="asc")]

    def all_arrived():
        queues = [queue for key, queue in sandbox.world.tables["queues"].items() if key.endswith(stoker.project)]
        payloads = [message["body"]["payload"] for queue in queues for message in queue.values()]
        return len(payloads) >= len(events) and payloads

    payloads = await eventually(all_arrived)
    assert [(it["resource_name"], f"{it['resource_action']}_{it['resource_status']}") for it in payloads] == events
    assert "hush-hush" not in str(payloads)


@pytest.mark.parametrize("sink", [{"type": "kafka", "target": "a"}, {"type": "zaqar-queue", "target": "../a"}, "a"])
async def test_a_sink_that_would_get_nothing_is_refused(stoker, sink):
    assert "event_sinks" in await stoker.refusal(hot(), environment={"event_sinks": [sink]})
