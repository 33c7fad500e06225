"""Real API and worker processes on RabbitMQ, and what happens when one of them or of their servers goes away."""

import asyncio

from tests.support.processes import IDLE_MIB
from tests.support.proxy import Proxy
from tests.support.templates import network, objects_named, objects_recorded
from tests.support.waiting import eventually


async def held_create(cluster, sandbox, name, ports=2):
    """A create that has reached its ports: the cloud has made them, and is holding back its replies."""
    replies = sandbox.hold("POST", "/ports$", times=ports, acted=True)
    stack = await cluster.client.create(network(name, ports), expect=None)
    await eventually(lambda: len(objects_named(sandbox, name)) == 2 + ports, "the ports to be made")
    return stack, replies


async def assert_completes_with_each_object_made_once(stack, sandbox, name):
    await stack.wait("CREATE_COMPLETE")
    assert objects_named(sandbox, name) == await objects_recorded(stack)
    await stack.delete()
    assert objects_named(sandbox, name) == []


async def test_a_terminated_worker_first_finishes_the_calls_that_it_has_sent(cluster, sandbox):
    cluster.settings["lease_seconds"] = 600  # so that nothing here can be owed to a lease running out
    await cluster.start()
    (worker,) = cluster.workers
    stack, replies = await held_create(cluster, sandbox, "drained")
    assert max(worker.resident_mib(), cluster.api.resident_mib()) < IDLE_MIB

    stopping = asyncio.create_task(worker.stop())
    await worker.said("draining")
    replies.release()
    assert await stopping == 0

    await cluster.start_worker()
    await assert_completes_with_each_object_made_once(stack, sandbox, "drained")
    assert await cluster.api.stop() == 0
    for process in worker, cluster.api:
        assert len(process.log) == len(process.output.splitlines())
        assert [record for record in process.log if record["level"] != "info"] == []


async def test_killing_every_worker_in_the_middle_of_a_create_loses_nothing(cluster, sandbox):
    await cluster.start(workers=2)
    stack, replies = await held_create(cluster, sandbox, "killed", ports=6)
    cluster.kill_workers()
    replies.release()

    await cluster.start_worker()
    await assert_completes_with_each_object_made_once(stack, sandbox, "killed")
    assert len(sandbox.calls_to("POST", "/ports$")) == 6


async def test_a_worker_frozen_past_its_leases_spoils_nothing_when_it_wakes(cluster, sandbox):
    await cluster.start()
    (sleeper,) = cluster.workers
    stack, replies = await held_create(cluster, sandbox, "frozen")
    sleeper.freeze()
    replies.release()

    await cluster.start_worker()
    await stack.wait("CREATE_COMPLETE")
    events = await stack.events()
    sleeper.thaw()
    assert await sleeper.stop() == 0
    assert await stack.events() == events
    await assert_completes_with_each_object_made_once(stack, sandbox, "frozen")


async def test_the_broker_and_then_the_database_go_away_and_come_back(cluster, sandbox):
    async def readiness_is(status):
        return (await cluster.client.request("GET", "/readyz")).status == status

    async with Proxy(cluster.settings["amqp_url"]) as broker, Proxy(cluster.settings["database_url"]) as database:
        cluster.settings |= {"amqp_url": broker.url, "database_url": database.url}
        await cluster.start()
        (worker,) = cluster.workers

        broker.cut()
        await worker.said("lost the connection to RabbitMQ")
        await cluster.client.create(network("unannounced"))  # the sweeper finds its tasks
        await broker.mend()
        await worker.said("connected to RabbitMQ again")

        stack, replies = await held_create(cluster, sandbox, "unrecorded")
        database.cut()
        replies.release()
        await eventually(lambda: readiness_is(503))
        assert (await cluster.client.request("GET", "/healthz")).status == 200
        assert (await cluster.client.request("GET", "/stacks")).status == 503
        await database.mend()
        await eventually(lambda: readiness_is(200))

        await assert_completes_with_each_object_made_once(stack, sandbox, "unrecorded")
        await cluster.client.clear_away(5)
        assert [await worker.stop(), await cluster.api.stop()] == [0, 0]
