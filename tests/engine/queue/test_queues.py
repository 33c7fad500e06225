"""What both queues promise."""

import asyncio

import pytest

from stoker.engine.queue.contract import IDS_PER_MESSAGE, PREFETCH, Lane
from stoker.engine.queue.memory import MemoryQueue
from stoker.engine.queue.rabbit import RabbitQueue
from tests.support.waiting import eventually


@pytest.fixture(params=["memory", "rabbit"])
def unstarted(request):
    return MemoryQueue() if request.param == "memory" else RabbitQueue(request.getfixturevalue("amqp_url"))


@pytest.fixture
async def queue(unstarted):
    await unstarted.start()
    yield unstarted
    await unstarted.close()


class Listener:
    """A handler that notes each message, and returns only while its gate is open."""

    def __init__(self, *, held=False):
        self.messages, self.gate = [], asyncio.Event()
        if not held:
            self.gate.set()

    async def __call__(self, ids, _lane):
        self.messages.append(ids)
        await self.gate.wait()

    @property
    def ids(self):
        return sorted(each for message in self.messages for each in message)


async def test_every_id_arrives_once_in_messages_of_bounded_size(queue):
    listener = Listener()
    queue.publish([])
    queue.publish(range(200))
    await queue.consume(listener)
    await eventually(lambda: len(listener.ids) == 200)
    assert listener.ids == list(range(200))
    assert sorted(map(len, listener.messages)) == [8, 64, 64, 64]
    assert queue.healthy()


async def test_a_small_stack_overtakes_a_huge_one_while_the_worker_is_busy(queue):
    listener = Listener(held=True)
    await queue.consume(listener)
    queue.publish(range(100 * IDS_PER_MESSAGE))
    await eventually(lambda: len(listener.messages) == 1 + PREFETCH[Lane.BULK])
    queue.publish([1_000_000])
    await eventually(lambda: [1_000_000] in listener.messages)
    assert len(listener.messages) == 2 + PREFETCH[Lane.BULK]


async def test_a_handler_that_fails_does_not_stop_later_messages(queue):
    handled = []

    async def handler(ids, _lane):
        handled.append(1 // ids[0])

    await queue.consume(handler)
    for _ in range(2 * PREFETCH[Lane.EXPRESS]):
        queue.publish([0])
    queue.publish([1])
    await eventually(lambda: handled == [1])


async def test_stopping_lets_a_running_handler_finish_and_leaves_the_rest_for_the_next_consumer(queue):
    first, second = Listener(held=True), Listener()
    await queue.consume(first)
    queue.publish([1])
    await eventually(lambda: first.ids)

    stopping = asyncio.create_task(queue.stop_consuming())
    await asyncio.wait([stopping], timeout=0.05)
    assert not stopping.done()
    first.gate.set()
    await stopping

    queue.publish([2])
    await queue.consume(second)
    await eventually(lambda: second.ids)
    assert (first.ids, second.ids) == ([1], [2])
