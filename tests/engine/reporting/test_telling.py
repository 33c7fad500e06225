"""What Stoker tells other systems: traces to a collector, and notifications to Heat's listeners."""

import json

import aio_pika
from aiohttp import web
from aiohttp.test_utils import TestServer as Server
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.api.documents import template
from tests.support.waiting import eventually

TRACE, CALLER = "ab" * 16, "cd" * 8


async def test_one_trace_follows_a_request_through_the_queue_to_the_cloud(cluster, sandbox, monkeypatch):
    spans = {}

    async def collect(request):
        for batch in ExportTraceServiceRequest.FromString(await request.read()).resource_spans:
            spans.update({span.span_id: span for scope in batch.scope_spans for span in scope.spans})
        return web.Response()

    def lineage(span):
        return [span.name, *(lineage(spans[span.parent_span_id]) if span.parent_span_id in spans else ())]

    collector = web.Application()
    collector.router.add_post("/v1/traces", collect)
    async with Server(collector) as server:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", str(server.make_url("")))
        cluster.settings["tracing"] = True
        await cluster.start()
        inner = json.dumps(template({"net": {"type": "OS::Neutron::Net"}}))
        body = {"stack_name": "traced", "template": template({"a": {"type": "a.yaml"}}), "files": {"a.yaml": inner}}
        await cluster.client.ok("POST", "/stacks", json=body, headers={"traceparent": f"00-{TRACE}-{CALLER}-01"})
        await (await (await cluster.client.stack("traced")).wait("CREATE_COMPLETE")).delete()
        await cluster.workers[0].stop()
        await cluster.api.stop()

    calls = {span.name: span for span in spans.values() if span.name.endswith(" network")}
    assert lineage(calls["POST network"]) == ["POST network", "converge", "create_stack"]
    assert lineage(calls["DELETE network"]) == ["DELETE network", "remove", "delete_stack"]
    assert calls["POST network"].trace_id.hex() == TRACE != calls["DELETE network"].trace_id.hex()


async def test_listeners_hear_of_stacks_and_of_scaling(start_stoker, amqp_url):
    heard = []

    async def listen(message):
        heard.append(json.loads(json.loads(message.body)["oslo.message"]) | {"topic": message.routing_key})

    def story():
        own = [each for each in heard if each["payload"]["stack_identity"] == stack.id]
        return [(each["event_type"].removeprefix("orchestration."), each["payload"].get("capacity")) for each in own]

    group = {"min_size": 1, "max_size": 3, "resource": {"type": "OS::Heat::None"}}
    policy = {"auto_scaling_group_id": {"get_resource": "group"}, "adjustment_type": "change_in_capacity"}
    scaling = {
        "group": {"type": "OS::Heat::AutoScalingGroup", "properties": group},
        "up": {"type": "OS::Heat::ScalingPolicy", "properties": policy | {"scaling_adjustment": 2}},
    }
    async with await aio_pika.connect(amqp_url) as connection:
        channel = await connection.channel()
        queue = await channel.declare_queue(exclusive=True)
        await queue.bind(await channel.declare_exchange("heat", "topic", durable=True), "notifications.*")
        await queue.consume(listen, no_ack=True)

        stack = await (await start_stoker(notification_url=amqp_url)).create(template(scaling))
        await stack.signal("up")
        await eventually(lambda: len(story()) == 4)
        failing = {"type": "OS::Heat::TestResource", "properties": {"fail": True}}
        await stack.update(template(scaling | {"bad": failing}), expect="UPDATE_FAILED")
        await eventually(lambda: len(story()) == 6)

    assert story() == [
        *[("stack.create.start", None), ("stack.create.end", None)],
        *[("autoscaling.start", 1), ("autoscaling.end", 3)],
        *[("stack.update.start", None), ("stack.update.error", None)],
    ]
    scaled = next(each["payload"] for each in heard if "capacity" in each["payload"])
    assert (scaled["adjustment_type"], scaled["adjustment"]) == ("change_in_capacity", 2)
    assert {(each["priority"], each["topic"]) for each in heard} == {
        ("INFO", "notifications.info"),
        ("ERROR", "notifications.error"),
    }
