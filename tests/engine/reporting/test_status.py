"""What an operator sees of the backlog, the broker and the workers, and can do about them."""

import asyncio

import aio_pika

from stoker.cli.postgres import free_port
from stoker.cli.working import working
from stoker.engine.queue.contract import Lane, queue_name
from stoker.engine.queue.rabbit import RabbitQueue
from tests.api.documents import template
from tests.support.processes import run, variables
from tests.support.proxy import Proxy
from tests.support.waiting import eventually

NOTHING = {"type": "OS::Heat::None"}
ENDLESS = {"type": "OS::Heat::TestResource", "properties": {"wait_secs": -1}}


async def test_the_backlog_is_counted_by_what_each_task_lacks(start_stoker):
    stoker = await start_stoker(workers=0)
    await stoker.create(template({"a": NOTHING, "b": ENDLESS, "c": NOTHING | {"depends_on": "b"}}), expect=None)
    await stoker.engine.database.pool.execute("UPDATE tasks SET due_at = due_at - interval '40 s' WHERE name = 'a'")

    status = await stoker.ok("GET", "/status")
    assert status["problems"][0].startswith("No worker is alive")
    assert status["tasks"].pop("oldest_seconds") >= 40
    assert status["tasks"] == {"ready": 2, "overdue": 1, "running": 0, "waiting": 0, "blocked": 1}
    assert status["queues"][0] == {"name": "stoker.express", "messages": 1, "consumers": 0}

    async def only_the_endless_one_waits():
        status = await stoker.ok("GET", "/status")
        return [*status["tasks"].values()] == [0, 0, 0, 1, 1, 0] and status["workers"] and status

    async with working(stoker.engine, asyncio.Event()):
        status = await eventually(only_the_endless_one_waits)
        [worker] = status["workers"]
        assert (status["problems"], worker["up"], worker["slots"]) == ([], True, 256)
        refused = await stoker.request("POST", f"/services/{worker['id']}/drain")
        assert "one process" in refused.json["error"]["message"]


async def test_a_lost_broker_has_no_depths(amqp_url):
    async with Proxy(amqp_url) as proxy:
        queue = RabbitQueue(proxy.url)
        await queue.start()
        assert [depth.name for depth in await queue.depths()] == ["stoker.express", "stoker.bulk", "stoker.dead"]
        proxy.cut()
        assert await queue.depths() is None
        await queue.close()


async def test_an_operator_clears_dead_letters_and_drains_a_worker(cluster, amqp_url, processes, http):
    port, client = free_port(), cluster.client
    worker = processes.start("worker", "--metrics-port", port, env=variables(cluster.settings))
    await asyncio.gather(cluster.start_api(), worker.said("is ready"))

    async def stoker(*arguments):
        return await run("stoker", *arguments, env={"STOKER_URL": cluster.url, "STOKER_TOKEN": client.token})

    async def dead_letters():
        return (await client.ok("GET", "/status"))["queues"][-1]["messages"]

    async def until_dead_letters(count):
        async def reached():
            return await dead_letters() == count

        await eventually(reached, f"{count} dead letters")

    async with await aio_pika.connect(amqp_url) as connection:
        exchange = (await connection.channel()).default_exchange
        await exchange.publish(aio_pika.Message(b"nonsense"), queue_name(Lane.BULK))
        await exchange.publish(aio_pika.Message(b"[1, 2]"), "stoker.dead")
    await until_dead_letters(2)
    listed = (await stoker("dead-letters", "list")).stdout
    assert ["stoker.bulk", "rejected", "malformed", "nonsense"] in [line.split() for line in listed.splitlines()]
    await until_dead_letters(2)  # looking takes none away
    assert (await stoker("dead-letters", "requeue")).stdout == "Requeued 1 message, and dropped 1.\n"
    await until_dead_letters(0)

    await client.create(template({"a": NOTHING}))
    for path, status in ("metrics", 401), ("healthz", 200):
        async with http.get(f"http://127.0.0.1:{port}/{path}") as reply:
            assert reply.status == status
    bearer = {"Authorization": f"Bearer {cluster.settings['metrics_token']}"}
    async with http.get(f"http://127.0.0.1:{port}/metrics", headers=bearer) as reply:
        assert 'stoker_operations_total{action="create",outcome="complete"} 1.0' in await reply.text()

    [listed] = (await client.ok("GET", "/status"))["workers"]
    assert listed["pid"] == worker.pid
    assert (await client.request("POST", "/services/nobody/drain")).status == 404
    assert (await stoker("drain", listed["id"][:8])).returncode == 0
    await eventually(lambda: not worker.alive, "the worker to drain")
    assert worker.log[-1]["event"] == "stopped"
    status = await stoker("status")
    assert (status.returncode, status.stdout.startswith("No worker is alive")) == (1, True)
