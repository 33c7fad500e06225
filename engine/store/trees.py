"""A transaction on trees of stacks, under their roots' locks. Changes gather, and are written together."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, TypeAlias

import asyncpg

from stoker.engine.store import reads
from stoker.engine.store.database import Connection, queries
from stoker.engine.store.documents import Unsaved
from stoker.engine.store.rows import Row, event_row, incarnation_of, incarnation_row, stack_of, stack_row, task_row
from stoker.engine.store.vault import Vault
from stoker.engine.threads import MANY
from stoker.schemas.errors import Busy
from stoker.schemas.records import Incarnation, Stack
from stoker.schemas.values import JsonMap
from stoker.schemas.work import Event, Fate, Placed, Task

SQL = queries(__file__)

Parts: TypeAlias = Mapping[str, Sequence[str] | None]
"""By stack: some of its names, or None for all."""


class Unstarted(NamedTuple):
    id: int
    stack_id: str
    name: str
    type: str


@dataclass(slots=True)
class Changes:
    documents: Unsaved = field(default_factory=dict)
    stacks: dict[str, Stack] = field(default_factory=dict)
    unstarted: list[Unstarted] = field(default_factory=list)
    dropped: list[int] = field(default_factory=list)  # incarnations that the goal no longer names
    tidied: list[str] = field(default_factory=list)  # stacks in which nothing is left over
    tasks: list[Task] = field(default_factory=list)
    events: list[Row] = field(default_factory=list)
    woken: set[tuple[str, str]] = field(default_factory=set)  # by stack and name


class Trees:
    now: datetime
    _spare_ids: list[int]

    def __init__(self, connection: Connection, vault: Vault) -> None:
        self.connection, self._vault = connection, vault
        self.stacks: dict[str, Stack] = {}  # as read under the lock, with this transaction's changes
        self.changes = Changes()
        self.ready: list[int] = []  # tasks to run once this has committed
        self.announced: list[Stack] = []  # a copy for each change of status, to tell the world of it then

    async def lock(self, root_ids: Collection[str], also_of: Sequence[int] = ()) -> None:
        """Lock these roots, and those of some tasks."""
        ((locked, self.now, self._spare_ids),) = await self.connection.fetch(SQL["lock"], root_ids, also_of)
        self.stacks.update({record["id"]: stack_of(record) for record in locked})

    async def load(self, stack_ids: Iterable[str]) -> None:
        if missing := [each for each in stack_ids if each not in self.stacks]:
            self._known(await self.connection.fetch(reads.SQL["stacks"], missing))

    def save(self, stack: Stack) -> None:
        self.stacks[stack.id] = self.changes.stacks[stack.id] = stack

    def tell(self, stack: Stack, event: Event) -> None:
        self.changes.events.append(event_row(self._vault, stack.root_id, stack.id, event))

    async def halt(self, stack_ids: Sequence[str], fate: Fate) -> list[Stack]:
        """End the traversals in and below these stacks, and return the stacks below that were running."""
        await self.write()
        running = self._known(await self.connection.fetch(SQL["running_below"], stack_ids))
        tops = set(stack_ids)
        below = [stack for stack in running if stack.id not in tops]
        halted = [*stack_ids, *(stack.id for stack in below)]
        self.ready += [record["id"] for record in await self.connection.fetch(SQL["halt"], halted, fate, self.now)]
        return below

    async def placed(self, parts: Parts) -> dict[str, list[Placed]]:
        found: dict[str, list[Placed]] = {stack_id: [] for stack_id in parts}
        for stack_id, *row in await self._placed("{}", parts):
            found[stack_id].append(Placed(*row))
        return found

    async def untidy(self, parts: Parts) -> set[str]:
        return {record[0] for record in await self._placed(SQL["untidy"], parts)}

    async def _placed(self, statement: str, parts: Parts) -> list[asyncpg.Record]:
        whole = [stack_id for stack_id, names in parts.items() if names is None]
        named = _columns([(stack_id, name) for stack_id, names in parts.items() for name in names or ()], 2)
        return await self.connection.fetch(statement.format(SQL["placed"]), whole, *named) if parts else []

    async def failures(self, stack_id: str) -> list[str]:
        return [record["reason"] for record in await self.connection.fetch(SQL["failures"], stack_id)]

    async def ids(self, count: int) -> list[int]:
        if count > len(self._spare_ids):
            self._spare_ids = await self.connection.fetchval(SQL["ids"], count)
        ids, self._spare_ids = self._spare_ids[:count], self._spare_ids[count:]
        return ids

    async def count_stacks(self, project: str) -> int:
        return int(await self.connection.fetchval(SQL["count_stacks"], project))

    async def has_tasks(self, root_id: str) -> bool:
        return bool(await self.connection.fetchval(SQL["has_tasks"], root_id))

    async def save_credential(self, credential: JsonMap) -> int:
        """Into the row that was reserved for it."""
        if not await self.connection.fetch(SQL["save_credential"], credential["row"], self._vault.seal(credential)):
            raise Busy("The request took so long that its trust is being withdrawn. Send it again.")
        return int(credential["row"])

    async def idle_row(self, stack_id: str, name: str) -> Incarnation | None:
        record = await self.connection.fetchrow(SQL["idle_row"], stack_id, name)
        return incarnation_of(self._vault, record) if record else None

    async def owner_standing(self, resource_id: int) -> tuple[Incarnation, bool, list[str]] | None:
        """The incarnation, whether a task is there for it, and the resources of its nested stack that have failed."""
        record = await self.connection.fetchrow(SQL["owner_standing"], resource_id)
        return (incarnation_of(self._vault, record[0]), record[1], record[2]) if record else None

    async def mark(self, row: Incarnation) -> None:
        await self.connection.execute(SQL["mark_row"], [incarnation_row(self._vault, row)])

    async def clear_hook(self, stack_id: str, name: str, hook: str) -> bool:
        self.changes.woken.add((stack_id, name))
        return bool(await self.connection.fetch(SQL["clear_hook"], stack_id, name, hook))

    async def awaiting_signal(self, stack_id: str, cause: str) -> list[str]:
        return [record["name"] for record in await self.connection.fetch(SQL["awaiting_signal"], stack_id, cause)]

    async def write(self) -> None:
        changes, self.changes = self.changes, Changes()
        if changes == self.changes:
            return
        if unnumbered := [task for task in changes.tasks if not task.id]:
            for task, task_id in zip(unnumbered, await self.ids(len(unnumbered)), strict=True):
                task.id = task_id
        # Encoding rows holds up the event loop, so those of a very large stack go in slices.
        tasks, unstarted = changes.tasks, changes.unstarted
        for first in range(0, max(len(tasks), len(unstarted), 1), MANY):
            changes.tasks, changes.unstarted = tasks[first : first + MANY], unstarted[first : first + MANY]
            await self._send(changes)
            changes = Changes()

    async def _send(self, changes: Changes) -> None:
        try:
            woken = await self.connection.fetch(
                SQL["write"],
                [(key, refs, body, self.now) for key, (refs, body) in changes.documents.items()],
                [stack_row(stack) for stack in changes.stacks.values()],
                *_columns(changes.unstarted, 4),
                changes.dropped,
                changes.tidied,
                [task_row(self._vault, task) for task in changes.tasks],
                changes.events,
                *_columns(changes.woken, 2),
                self.now,
            )
        except asyncpg.UniqueViolationError as error:
            if error.constraint_name != "stack_names":
                raise
            name = next(iter(changes.stacks.values())).name
            raise Busy(f"The Stack ({name}) already exists.", "StackExists") from error
        self.ready += [record["id"] for record in woken]
        self.ready += [task.id for task in changes.tasks if task.due_at and task.due_at <= self.now]

    def _known(self, records: list[asyncpg.Record]) -> list[Stack]:
        return [self.stacks.setdefault(record["id"], stack_of(record)) for record in records]


def _columns(rows: Collection[Row], width: int) -> list[Row]:
    return list(zip(*rows, strict=True)) or [()] * width
