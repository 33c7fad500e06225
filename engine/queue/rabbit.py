"""The queue of a cluster: RabbitMQ, behind an outbox and a connection that mends itself.

aio-pika's own reconnection neither repeats a publish made while it was down nor declares a deleted queue again, so
here any trouble is met in one way: drop the link, make a new one, and send again whatever was not confirmed.
"""

import asyncio
import contextlib
import random
from collections import deque
from collections.abc import AsyncIterator, Sequence
from functools import partial

import structlog
from yarl import URL

from stoker.engine.cancelling import cancel_all
from stoker.engine.queue.contract import DeadLetter, Depth, Handler, Lane, Requeued, into_messages
from stoker.engine.queue.handling import Handling
from stoker.engine.queue.link import BROKER_ERRORS, Link
from stoker.resources.outcomes import Transient
from stoker.schemas.errors import Unavailable

OUTBOX_MESSAGES = 4096  # in each lane; beyond that the oldest are left to the sweeper
UNCONFIRMED_MESSAGES = 32  # from each lane at once
FLUSH_SECONDS = 2
DEPTH_SECONDS, DEAD_LETTER_SECONDS = 3, 50  # the first is within a scrape's patience
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 0.1, 2.0

log = structlog.get_logger()


class RabbitQueue:
    def __init__(self, url: str) -> None:
        self._url = parse_url(url, "STOKER_AMQP_URL")
        self._link: Link | None = None
        self._outbox: dict[Lane, deque[list[int]]] = {lane: deque(maxlen=OUTBOX_MESSAGES) for lane in Lane}
        self._waiting = asyncio.Event()
        self._flushed = asyncio.Event()
        self._handler: Handler | None = None
        self._handling = Handling()
        self._keeper: asyncio.Task[None] | None = None

    async def start(self) -> None:
        try:
            self._link = await Link.open(self._url)
        except BROKER_ERRORS as error:
            place = self._url.with_user(None).with_query(None)
            raise Unavailable(f"cannot use RabbitMQ at {place}: {_describe(error)}") from error
        self._keeper = asyncio.create_task(self._keep(self._link))

    async def close(self) -> None:
        if self.healthy():
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._flushed.wait(), FLUSH_SECONDS)
        if self._keeper:
            await cancel_all(self._keeper)
        if self._link:
            await self._link.close()
        await self._handling.cancel()

    def healthy(self) -> bool:
        return self._link is not None and not self._link.broken.is_set()

    def publish(self, ids: Sequence[int]) -> None:
        for lane, message in into_messages(ids):
            self._outbox[lane].append(message)
            self._flushed.clear()
            self._waiting.set()

    async def consume(self, handler: Handler) -> None:
        self._handler = handler
        if self._link:
            await self._subscribe(self._link)

    async def stop_consuming(self) -> None:
        self._handler = None
        if self._link:
            with contextlib.suppress(*BROKER_ERRORS):
                await self._link.unsubscribe()
        await self._handling.settle()

    async def depths(self) -> list[Depth] | None:
        with contextlib.suppress(Transient):
            async with self._asking(DEPTH_SECONDS) as link:
                return await link.depths()
        return None

    async def dead_letters(self, most: int) -> list[DeadLetter]:
        async with self._asking(DEAD_LETTER_SECONDS) as link:
            return await link.dead_letters(most)

    async def requeue_dead_letters(self) -> Requeued:
        async with self._asking(DEAD_LETTER_SECONDS) as link:
            return await link.requeue_dead_letters()

    @contextlib.asynccontextmanager
    async def _asking(self, seconds: float) -> AsyncIterator[Link]:
        if not (self._link and self.healthy()):
            raise Transient("RabbitMQ does not answer.")
        try:
            async with asyncio.timeout(seconds):
                yield self._link
        except BROKER_ERRORS as error:
            raise Transient(f"RabbitMQ does not answer: {_describe(error)}") from error

    async def _subscribe(self, link: Link) -> None:
        if self._handler:
            try:
                await link.subscribe(partial(self._handling.run, self._handler))
            except BROKER_ERRORS:
                link.broken.set()

    async def _keep(self, link: Link) -> None:
        while True:
            sender = asyncio.create_task(self._send_all(link))
            try:
                await link.broken.wait()
            finally:
                await cancel_all(sender)
            log.warning("lost the connection to RabbitMQ")
            await link.close()
            link = self._link = await self._reconnect()
            await self._subscribe(link)
            log.info("connected to RabbitMQ again")

    async def _reconnect(self) -> Link:
        pause, said = FIRST_RETRY_SECONDS, None
        while True:
            await asyncio.sleep(pause * random.uniform(0.5, 1))
            try:
                return await Link.open(self._url)
            except BROKER_ERRORS as error:
                if (cause := _describe(error)) != said:
                    log.warning("cannot reach RabbitMQ, and will keep trying", cause=cause)
                pause, said = min(pause * 2, LONGEST_RETRY_SECONDS), cause

    async def _send_all(self, link: Link) -> None:
        while True:
            self._waiting.clear()
            batch = [(lane, ids) for lane, waiting in self._outbox.items() for ids in _take(waiting)]
            if not batch:
                self._flushed.set()
                await self._waiting.wait()
                continue
            outcomes = await asyncio.gather(*(self._send(link, *message) for message in batch), return_exceptions=True)
            if failure := next(filter(None, outcomes), None):
                log.warning("RabbitMQ did not confirm a message", cause=_describe(failure))
                return link.broken.set()

    async def _send(self, link: Link, lane: Lane, ids: list[int]) -> None:
        try:
            await link.send(lane, ids)
        except BaseException:
            self._outbox[lane].append(ids)
            raise


def parse_url(url: str, setting: str) -> URL:
    with contextlib.suppress(ValueError):  # whose message may quote part of the password
        parsed = URL(url)
        if parsed.scheme in ("amqp", "amqps") and parsed.host and "@" not in parsed.raw_path_qs + parsed.fragment:
            return parsed
    raise Unavailable(f"{setting} must look like amqp://USER:PASSWORD@HOST:PORT/VHOST, each part %-encoded")


def _take(waiting: deque[list[int]]) -> list[list[int]]:
    return [waiting.popleft() for _ in range(min(len(waiting), UNCONFIRMED_MESSAGES))]


def _describe(error: BaseException) -> str:
    return "no answer in time" if isinstance(error, TimeoutError) else str(error) or type(error).__name__
