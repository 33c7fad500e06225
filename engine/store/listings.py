"""The API's reads: finding a stack, and lists that are filtered, sorted and paged by Postgres."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import asyncpg

from stoker.engine.store.conditions import Filters, Where
from stoker.engine.store.database import Database, queries
from stoker.engine.store.rows import incarnation_of, stack_of
from stoker.schemas.records import Incarnation, Stack

SQL = {name: text.strip().removesuffix(";") for name, text in queries(__file__).items()}

Row: TypeAlias = asyncpg.Record

_STATUS = "(status = ANY({0}) OR action || '_' || status = ANY({0}))"
_STACK_FILTERS = {
    "id": "id = ANY({})",
    "name": "name = ANY({})",
    "status": _STATUS,
    "action": "action = ANY({})",
    "tenant": "project = ANY({})",
    "username": "username = ANY({})",
    "owner_id": "owner IS NOT NULL AND ancestors[cardinality(ancestors)] = ANY({})",
    "tags": "tags @> {}",
    "tags_any": "tags && {}",
    "not_tags": "NOT tags @> {}",
    "not_tags_any": "NOT tags && {}",
}
_STACK_ORDERS = {
    "stack_name": "name",
    "stack_status": "status",
    "creation_time": "created_at",
    "updated_time": "coalesce(updated_at, '-infinity')",
}
_EVENT_FILTERS = {
    "resource_status": _STATUS,
    "resource_action": "action = ANY({})",
    "resource_name": "name = ANY({})",
    "resource_type": "type = ANY({})",
}


@dataclass(frozen=True, slots=True)
class Paging:
    limit: int | None = None
    after: str | int | None = None  # the id of the last row of the page before
    keys: Sequence[str] = ()  # Heat's names; those that are unknown are ignored
    descending: bool = True

    @property
    def beyond(self) -> str:
        return "<" if self.descending else ">"

    def order(self, columns: Sequence[str]) -> str:
        return ", ".join(f"{column} DESC" if self.descending else column for column in columns)


@dataclass(frozen=True, slots=True)
class StackSearch:
    project: str | None  # None is every project
    filters: Filters
    deleted: bool = False
    nested: bool = False
    hidden_tags: Sequence[str] = ()


async def stack_by_id(database: Database, stack_id: str) -> Stack | None:
    row = await database.pool.fetchrow(SQL["stack_by_id"], stack_id)
    return stack_of(row) if row else None


async def stack_by_name(database: Database, project: str, name: str) -> Stack | None:
    row = await database.pool.fetchrow(SQL["stack_by_name"], project, name)
    return stack_of(row) if row else None


async def stacks(database: Database, search: StackSearch, paging: Paging) -> list[Stack]:
    where = _matching(search)
    keys = [*dict.fromkeys(_STACK_ORDERS[key] for key in (*paging.keys, "creation_time") if key in _STACK_ORDERS), "id"]
    if paging.after and await stack_by_id(database, str(paging.after)):  # else from the beginning, as in Heat
        where.add(SQL["after_stack"].format(keys=", ".join(keys), beyond=paging.beyond, marker="{}"), paging.after)
    statement = SQL["stacks"].format(conditions=where, order=paging.order(keys), limit=where.parameter(paging.limit))
    return [stack_of(row) for row in await database.pool.fetch(statement, *where.values)]


async def count_stacks(database: Database, search: StackSearch) -> int:
    where = _matching(search)
    return int(await database.pool.fetchval(SQL["count_stacks"].format(conditions=where), *where.values))


def _matching(search: StackSearch) -> Where:
    where = Where()
    if search.project is not None:
        # Clients poll by id. The `||` keeps a cached plan from walking the project's whole history instead.
        where.add("project || '' = {}" if search.filters.get("id") else "project = {}", search.project)
    if not search.deleted:
        where.add("deleted_at IS NULL")
    if not search.nested:
        where.add("owner IS NULL")
    if search.hidden_tags:
        where.add("NOT tags && {}", search.hidden_tags)
    where.filter(_STACK_FILTERS, search.filters)
    return where


async def descendants(database: Database, stack: Stack, depth: int) -> list[Stack]:
    rows = await database.pool.fetch(SQL["descendants"], stack.id, depth)
    return [stack_of(row) for row in rows]


async def stack_names(database: Database, ids: Sequence[str]) -> dict[str, str]:
    return {row["id"]: row["name"] for row in await database.pool.fetch(SQL["stack_names"], ids)} if ids else {}


async def resources(database: Database, stack_ids: Sequence[str]) -> list[Row]:
    """Every incarnation in these stacks, without its encrypted state."""
    return await database.pool.fetch(SQL["resources"], stack_ids)


async def incarnations(database: Database, ids: Sequence[int]) -> dict[int, Incarnation]:
    rows = await database.pool.fetch(SQL["incarnations"], ids)
    return {row["id"]: incarnation_of(database.vault, row) for row in rows}


async def resource_by_name(database: Database, stack_id: str, name: str) -> tuple[Row, Incarnation] | None:
    row = await database.pool.fetchrow(SQL["resource_by_name"], stack_id, name)
    return (row, incarnation_of(database.vault, row)) if row else None


async def name_of_object(database: Database, stack_id: str, physical_id: str) -> str | None:
    name: str | None = await database.pool.fetchval(SQL["name_of_object"], stack_id, physical_id)
    return name


async def stack_of_object(database: Database, project: str, physical_id: str) -> Stack | None:
    row = await database.pool.fetchrow(SQL["stack_of_object"], project, physical_id)
    return stack_of(row) if row else None


async def required_by(database: Database, incarnation: Incarnation) -> list[str]:
    return [row["name"] for row in await database.pool.fetch(SQL["required_by"], incarnation.stack_id, incarnation.id)]


async def events(database: Database, stack: Stack, depth: int, filters: Filters, paging: Paging) -> list[Row]:
    """Sorting by time is sorting by commit order, in which a client that pages forwards misses nothing."""
    where = Where(stack.id, stack.name, *([depth] if depth else []))

    def sources(cut: Callable[[str], str]) -> str:
        parts = [cut(SQL["own_events"])]
        if depth and stack.owner:
            parts.append(SQL["events_below"].format(cut(SQL["events_of_each"])))
        elif depth:
            parts.append(cut(SQL["nested_events"]))
        return " UNION ALL ".join(f"({part})" for part in parts)

    where.filter(_EVENT_FILTERS, filters)
    if (statuses := filters.get("resource_status")) and all(each.endswith("FAILED") for each in statuses):
        where.add("status = 'FAILED'")  # a cached plan uses the indexes of failures only for a condition in plain text
    by_type = list(paging.keys[:1]) == ["resource_type"]
    if paging.after is not None:
        after = SQL["after_event_by_type"] if by_type else "id {beyond} {marker}"
        where.add(after.format(beyond=paging.beyond, source=sources(str), marker="{}"), paging.after)
    order = paging.order(["type", "id"] if by_type else ["id"])
    page = partial(SQL["events"].format, order=order, limit=where.parameter(paging.limit))
    # Each source is cut to a page by its own index. Postgres would otherwise sort the whole tree's events.
    pages = sources(lambda source: page(source=source, conditions=where))
    return await database.pool.fetch(page(source=pages, conditions="true"), *where.values)


async def event(database: Database, stack: Stack, name: str, event_id: int) -> Row | None:
    return await database.pool.fetchrow(SQL["event"], stack.id, event_id, name, stack.name)
