"""One connection to RabbitMQ, from the declaring of its queues until it breaks. `rabbit.py` then makes another."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Any, Self

import aio_pika
from aio_pika.abc import AbstractChannel, AbstractIncomingMessage, AbstractQueue
from aio_pika.exceptions import AMQPError, ChannelInvalidStateError
from pydantic import TypeAdapter, ValidationError
from yarl import URL

from stoker.engine.queue.contract import DEAD_LETTERS, PREFETCH, DeadLetter, Depth, Lane, Requeued, queue_name

BROKER_ERRORS = (AMQPError, ChannelInvalidStateError, OSError, RuntimeError)  # the last: "connection is closed"
ANSWER_SECONDS = 10
HEARTBEAT_SECONDS = 10  # a frozen worker's messages go to others after two of these

_DEAD_LETTER_ARGUMENTS: dict[str, Any] = {"x-queue-type": "quorum", "x-max-length": 10_000}
_LANE_ARGUMENTS: dict[str, Any] = {
    "x-queue-type": "quorum",
    "x-delivery-limit": 5,  # must be positive: on RabbitMQ 3.10, -1 drops every message that comes back
    "x-dead-letter-exchange": "",
    "x-dead-letter-routing-key": DEAD_LETTERS,
}
_IDS = TypeAdapter(list[int])


def _ids_in(message: AbstractIncomingMessage) -> list[int] | None:
    try:
        return _IDS.validate_json(message.body)
    except ValidationError:
        return None


class Link:
    _channel: AbstractChannel

    def __init__(self, url: URL) -> None:
        self.broken = asyncio.Event()
        self._connection = aio_pika.Connection(url.with_query({"heartbeat": HEARTBEAT_SECONDS, **url.query}))
        self._queues: list[AbstractQueue] = []
        self._consumers: list[tuple[AbstractQueue, str]] = []

    @classmethod
    async def open(cls, url: URL) -> Self:
        link = cls(url)
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                await link._connect()
        except BaseException:
            await link.close()
            raise
        return link

    async def _connect(self) -> None:
        await self._connection.connect()
        self._channel = await self._connection.channel(on_return_raises=True)
        self._channel.close_callbacks.add(self._break)
        # The broker cancels a consumer whose queue was deleted. The next link declares it again.
        (await self._channel.get_underlay_channel()).on_consumer_cancel_callbacks.add(self._break)
        await self._channel.declare_queue(DEAD_LETTERS, durable=True, arguments=_DEAD_LETTER_ARGUMENTS)
        for lane in Lane:
            queue = await self._channel.declare_queue(queue_name(lane), durable=True, arguments=_LANE_ARGUMENTS)
            self._queues.append(queue)

    def _break(self, *_cause: object) -> None:
        self.broken.set()

    async def close(self) -> None:
        self._break()
        with contextlib.suppress(*BROKER_ERRORS):
            await asyncio.wait_for(self._connection.close(), 1)

    async def send(self, lane: Lane, ids: list[int]) -> None:
        """Return once the broker has confirmed the message. Raises if no queue took it."""
        message = aio_pika.Message(
            json.dumps(ids).encode(), content_type="application/json", delivery_mode=aio_pika.DeliveryMode.PERSISTENT
        )
        await self._channel.default_exchange.publish(message, queue_name(lane), mandatory=True, timeout=ANSWER_SECONDS)

    async def subscribe(self, handle: Callable[[list[int], Lane], Awaitable[bool]]) -> None:
        async def receive(lane: Lane, message: AbstractIncomingMessage) -> None:
            with contextlib.suppress(*BROKER_ERRORS):  # the broker delivers again what a broken link cannot settle
                if (ids := _ids_in(message)) is None:
                    await message.reject()
                elif await handle(ids, lane):
                    await message.ack()
                else:
                    await message.reject(requeue=not message.redelivered)

        for lane, queue in zip(Lane, self._queues, strict=True):
            await self._channel.set_qos(prefetch_count=PREFETCH[lane])  # it binds the consumers that start from now on
            self._consumers.append((queue, await queue.consume(partial(receive, lane), timeout=ANSWER_SECONDS)))

    async def unsubscribe(self) -> None:
        while self._consumers:
            queue, tag = self._consumers.pop()
            await queue.cancel(tag, timeout=1)

    # An operator's requests each get a channel: closing it gives back what was only looked at, and breaks nothing.

    async def depths(self) -> list[Depth]:
        async with self._connection.channel() as channel:
            names = [*map(queue_name, Lane), DEAD_LETTERS]
            found = [(await channel.declare_queue(name, passive=True)).declaration_result for name in names]
        return [Depth(str(each.queue), each.message_count or 0, each.consumer_count or 0) for each in found]

    async def dead_letters(self, most: int) -> list[DeadLetter]:
        async with self._connection.channel() as channel:
            return [_dead_letter(message) async for message in _take_dead(channel, most)]

    async def requeue_dead_letters(self) -> Requeued:
        outcome = Requeued()
        async with self._connection.channel() as channel:
            async for message in _take_dead(channel, _DEAD_LETTER_ARGUMENTS["x-max-length"]):
                if ids := _ids_in(message):
                    await self.send(Lane.BULK, ids)
                    outcome.requeued += 1
                else:
                    outcome.dropped += 1
                await message.ack()
        return outcome


async def _take_dead(channel: AbstractChannel, most: int) -> AsyncIterator[AbstractIncomingMessage]:
    """No more than there were at first, since one that is sent again may die again."""
    queue = await channel.declare_queue(DEAD_LETTERS, passive=True)
    for _ in range(min(most, queue.declaration_result.message_count or 0)):
        if message := await queue.get(fail=False):
            yield message


def _dead_letter(message: AbstractIncomingMessage) -> DeadLetter:
    headers: dict[str, Any] = message.headers
    body = message.body[:200].decode(errors="replace")
    return DeadLetter(_ids_in(message), body, headers.get("x-first-death-queue"), headers.get("x-first-death-reason"))
