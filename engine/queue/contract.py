"""What the engine asks of a queue, and how ids are cut into messages.

A message is a hint that some tasks are ready. The database decides who runs them and the sweeper finds those that
nobody heard of, so a message that is lost, repeated or late costs only time.
"""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

IDS_PER_MESSAGE = 64
DEAD_LETTERS = "stoker.dead"


class Lane(StrEnum):
    """The first message of a publish goes express, so a small stack never waits behind the thousands of a huge one."""

    EXPRESS = "express"
    BULK = "bulk"


# What one consumer holds is kept from idle workers. Express messages are mostly small, and cheaper claimed together.
PREFETCH = {Lane.EXPRESS: 4, Lane.BULK: 1}

Handler = Callable[[list[int], Lane], Awaitable[None]]


@dataclass(frozen=True, slots=True)
class Depth:
    name: str
    messages: int  # not counting those that a consumer holds
    consumers: int


@dataclass(frozen=True, slots=True)
class DeadLetter:
    tasks: list[int] | None  # None: it is malformed
    body: str  # its beginning
    queue: str | None
    reason: str | None


@dataclass(slots=True)
class Requeued:
    requeued: int = 0
    dropped: int = 0


def queue_name(lane: Lane) -> str:
    return f"stoker.{lane}"


def into_messages(ids: Sequence[int]) -> Iterator[tuple[Lane, list[int]]]:
    for start in range(0, len(ids), IDS_PER_MESSAGE):
        yield Lane.BULK if start else Lane.EXPRESS, list(ids[start : start + IDS_PER_MESSAGE])


class Queue(Protocol):
    async def start(self) -> None:
        """Connect, or raise Unavailable. A connection that breaks later is mended in the background."""

    async def close(self) -> None:
        """Send what is waiting, if that is quick, and disconnect."""

    def healthy(self) -> bool:
        """Whether messages can be sent and received now."""

    def publish(self, ids: Sequence[int]) -> None:
        """Send in the background. Never blocks or raises."""

    async def consume(self, handler: Handler) -> None:
        """Start handing messages to `handler`, a few at a time, and return. A message is settled when it returns."""

    async def stop_consuming(self) -> None:
        """Take no more messages, and give the handlers that are running a moment to return."""

    async def depths(self) -> list[Depth] | None:
        """None if the broker does not answer."""

    async def dead_letters(self, most: int) -> list[DeadLetter]:
        """The oldest, which stay where they are. Raises Transient if the broker does not answer."""

    async def requeue_dead_letters(self) -> Requeued:
        """Send them again, and drop those that are malformed. Raises Transient likewise."""
