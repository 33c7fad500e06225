"""Sends notifications, on a connection of its own: their broker is often the cloud's, and must not hold up tasks."""

import asyncio
import contextlib
from collections import deque
from typing import Self

import aio_pika
import structlog
from aio_pika.abc import AbstractConnection, AbstractExchange
from aio_pika.exceptions import ChannelNotFoundEntity

from stoker.engine.cancelling import cancel_all
from stoker.engine.queue.link import ANSWER_SECONDS, BROKER_ERRORS
from stoker.engine.queue.rabbit import FLUSH_SECONDS, LONGEST_RETRY_SECONDS, parse_url
from stoker.engine.reporting.notifications import Notification

EXCHANGE = "heat"
MOST_WAITING = 10_000  # beyond that the oldest are dropped

log = structlog.get_logger()


class Notifier:
    _sender: asyncio.Task[None]

    def __init__(self, url: str) -> None:
        self._url = parse_url(url, "STOKER_NOTIFICATION_URL")
        self._outbox: deque[Notification] = deque(maxlen=MOST_WAITING)
        self._waiting, self._flushed = asyncio.Event(), asyncio.Event()
        self._failing = False

    async def __aenter__(self) -> Self:
        self._sender = asyncio.create_task(self._keep_sending())
        return self

    async def __aexit__(self, *_error: object) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._flushed.wait(), FLUSH_SECONDS)
        await cancel_all(self._sender)

    def send(self, notification: Notification) -> None:
        """Never blocks or raises."""
        self._outbox.append(notification)
        self._flushed.clear()
        self._waiting.set()

    async def _keep_sending(self) -> None:
        while True:
            try:
                async with await aio_pika.connect(self._url, timeout=ANSWER_SECONDS) as connection:
                    await self._send_all(await _exchange(connection))
            except BROKER_ERRORS as error:
                if not self._failing:
                    log.warning("cannot send notifications, and will keep trying", cause=str(error))
                self._failing = True
            await asyncio.sleep(LONGEST_RETRY_SECONDS)

    async def _send_all(self, exchange: AbstractExchange) -> None:
        while True:
            self._waiting.clear()
            while self._outbox:
                topic, body = first = self._outbox[0]
                message = aio_pika.Message(body, content_type="application/json", content_encoding="utf-8")
                await exchange.publish(message, topic, mandatory=False, timeout=ANSWER_SECONDS)
                if self._outbox[0] is first:  # a full outbox may have dropped it meanwhile
                    self._outbox.popleft()
                self._failing = False
            self._flushed.set()
            await self._waiting.wait()


async def _exchange(connection: AbstractConnection) -> AbstractExchange:
    """One that exists is used as it is, since clouds differ on whether it is durable."""
    try:
        return await (await connection.channel()).get_exchange(EXCHANGE)
    except ChannelNotFoundEntity:
        return await (await connection.channel()).declare_exchange(EXCHANGE, aio_pika.ExchangeType.TOPIC)
