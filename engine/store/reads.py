"""The engine's reads outside a transaction. (The API's listings are in `listings`.)"""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import NamedTuple

from asyncpg import Record
from cachetools import LRUCache

from stoker.engine.planning import paths
from stoker.engine.store import safeguards
from stoker.engine.store.database import Database, queries
from stoker.engine.store.rows import incarnation_of, stack_of
from stoker.engine.store.shared_reads import SharedRead
from stoker.schemas.records import Incarnation, Stack
from stoker.schemas.values import JsonMap

SQL = queries(__file__)


class Claimant(NamedTuple):
    row: Incarnation
    outgoing: bool  # by itself, or with a stack around it
    asked: bool  # a task to release it is under way
    awaits_goal: bool  # a running traversal has yet to bring it to its definition


class TwinSearch(NamedTuple):
    stack_id: str
    name: str
    hurried: bool  # it has been brought forward, and has not ended


class Reads:
    def __init__(self, database: Database) -> None:
        self._pool, self._vault = database.pool, database.vault
        self.stacks = SharedRead(self._stacks)
        self.named = SharedRead(self._named)  # every incarnation of a name
        self.in_stack = SharedRead(self._in_stack)
        self.safeguards = SharedRead(partial(safeguards.of_roots, database.pool))  # by root
        self._credentials = SharedRead(self._fetch_credentials)
        self._known_credentials: LRUCache[int, JsonMap | None] = LRUCache(1000)

    async def credential(self, credential_id: int | None) -> JsonMap | None:
        if credential_id is None:
            return None
        if credential_id not in self._known_credentials:
            # A row that is gone must not turn into None, which is Stoker's own account.
            found = await self._credentials.many([credential_id])
            self._known_credentials[credential_id] = found[credential_id]
        return self._known_credentials[credential_id]

    async def path_of(self, stack: Stack, name: str) -> str:
        above = await self.stacks.many(stack.ancestors) if stack.owner else {}
        return paths.join(paths.of_stack(stack, above), name)

    async def heeded(self, stack: Stack, name: str, live: JsonMap) -> JsonMap:
        """A resource's properties, without those in which its stack ignores drift."""
        rules = await self.safeguards.one(stack.root_id) if live else None
        return paths.heeded(live, await self.path_of(stack, name), rules.ignored) if rules and rules.ignored else live

    async def holders(self, physical_id: str) -> list[tuple[Incarnation, str]]:
        """Each with the id of its root."""
        records = await self._pool.fetch(SQL["holders"], physical_id)
        return [(incarnation_of(self._vault, row), root_id) for row, root_id in records]

    async def has_failures(self, stack_id: str) -> bool:
        return bool(await self._pool.fetchval(SQL["has_failures"], stack_id))

    async def needs_mending(self, stack_id: str, levels: int) -> bool:
        return bool(await self._pool.fetchval(SQL["needs_mending"], stack_id, levels))

    async def claimants(self, root_id: str, claims: list[str]) -> list[Claimant]:
        records = await self._pool.fetch(SQL["claimants"], root_id, claims)
        return [Claimant(incarnation_of(self._vault, row), *standing) for row, *standing in records]

    async def twin_searches(self, root_id: str) -> list[TwinSearch]:
        return [TwinSearch(*record) for record in await self._pool.fetch(SQL["twin_searches"], root_id)]

    async def _stacks(self, ids: list[str]) -> Mapping[str, Stack]:
        return {record["id"]: stack_of(record) for record in await self._pool.fetch(SQL["stacks"], ids)}

    async def _named(self, keys: list[tuple[str, str]]) -> Mapping[tuple[str, str], list[Incarnation]]:
        found: dict[tuple[str, str], list[Incarnation]] = {key: [] for key in keys}
        records = await self._pool.fetch(SQL["named"], [key[0] for key in keys], [key[1] for key in keys])
        for row in self._incarnations(records):
            found[row.stack_id, row.name].append(row)
        return found

    async def _in_stack(self, stack_ids: list[str]) -> Mapping[str, list[Incarnation]]:
        found: dict[str, list[Incarnation]] = {stack_id: [] for stack_id in stack_ids}
        for row in self._incarnations(await self._pool.fetch(SQL["in_stack"], stack_ids)):
            found[row.stack_id].append(row)
        return found

    async def _fetch_credentials(self, ids: list[int]) -> Mapping[int, JsonMap]:
        return {key: self._vault.open(body) for key, body in await self._pool.fetch(SQL["credentials"], ids)}

    def _incarnations(self, records: list[Record]) -> Iterable[Incarnation]:
        return (incarnation_of(self._vault, record) for record in records)
