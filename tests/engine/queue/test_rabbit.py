"""What is particular to RabbitMQ: confirms, dead letters, and connections that break."""

import asyncio
import contextlib

import aio_pika
import pytest
from yarl import URL

from stoker.engine.queue.contract import DEAD_LETTERS, Lane, queue_name
from stoker.engine.queue.rabbit import RabbitQueue
from stoker.schemas.errors import Unavailable
from tests.support.proxy import Proxy
from tests.support.waiting import eventually


@pytest.fixture
async def connect(amqp_url):
    """Gives a started queue, and if asked the list into which it consumes."""
    async with contextlib.AsyncExitStack() as queues:

        async def connect(url=amqp_url, into=None):
            async def note(ids, _lane):
                into.extend(ids)

            queue = RabbitQueue(url)
            await queue.start()
            queues.push_async_callback(queue.close)
            if into is not None:
                await queue.consume(note)
            return queue

        yield connect


@pytest.fixture
async def proxy(amqp_url):
    async with Proxy(amqp_url) as proxy:
        yield proxy


@pytest.fixture
async def channel(amqp_url):
    async with await aio_pika.connect(amqp_url) as connection:
        yield await connection.channel()


async def test_a_refused_login_is_one_line_without_the_password(amqp_url):
    with pytest.raises(Unavailable, match=r"cannot use RabbitMQ at .*ACCESS_REFUSED") as refusal:
        await RabbitQueue(str(URL(amqp_url).with_password("not-the-password"))).start()
    assert "not-the-password" not in str(refusal.value)


async def test_closing_first_sends_what_was_published(connect):
    sender, heard = await connect(), []
    sender.publish(range(5000))
    await sender.close()
    await connect(into=heard)
    await eventually(lambda: sorted(heard) == list(range(5000)))


async def test_what_is_published_while_the_broker_is_away_is_sent_when_it_returns(connect, proxy):
    heard = []
    queue = await connect(proxy.url, into=heard)
    proxy.cut()
    queue.publish([1])  # before the break is noticed
    await eventually(lambda: not queue.healthy())
    queue.publish([2])
    await proxy.mend()
    await eventually(lambda: set(heard) == {1, 2})
    assert queue.healthy()


async def test_a_broken_connection_does_not_cancel_a_handler_and_its_message_goes_to_another(connect, proxy):
    steps, proceed, heard_elsewhere = [], asyncio.Event(), []

    async def handler(_ids, _lane):
        steps.append("began")
        await proceed.wait()
        steps.append("ended")

    queue = await connect(proxy.url)
    await queue.consume(handler)
    queue.publish([7])
    await eventually(lambda: steps)
    proxy.cut()
    await connect(into=heard_elsewhere)
    await eventually(lambda: heard_elsewhere == [7])
    proceed.set()
    await eventually(lambda: steps == ["began", "ended"])


async def test_a_deleted_queue_is_declared_again_by_a_consumer(connect, channel):
    heard = []
    queue = await connect(into=heard)
    await channel.queue_delete(queue_name(Lane.EXPRESS))
    queue.publish([1])
    await eventually(lambda: heard == [1])


async def test_a_message_that_no_queue_took_is_sent_again(connect, channel):
    sender, heard = await connect(), []
    await channel.queue_delete(queue_name(Lane.EXPRESS))
    sender.publish([1])
    await sender.close()
    await connect(into=heard)
    await eventually(lambda: heard == [1])


async def test_nonsense_and_a_message_that_fails_twice_become_dead_letters(connect, channel):
    tries, letters = [], set()

    async def handler(ids, _lane):
        tries.append(ids)
        raise ValueError

    async def note(message):
        letters.add(message.body)

    queue = await connect()
    await queue.consume(handler)
    await (await channel.get_queue(DEAD_LETTERS)).consume(note, no_ack=True)
    await channel.default_exchange.publish(aio_pika.Message(b'["x"]'), queue_name(Lane.BULK))
    queue.publish([3])
    await eventually(lambda: letters == {b'["x"]', b"[3]"})
    assert tries == [[3], [3]]
