"""Evaluates expressions against stored resources: properties for a task, outputs and attributes for a request."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias, TypeVar

from stoker.engine.binding.handles import Handles, handler_of
from stoker.engine.context import Engine
from stoker.engine.language import Blueprint, Peers
from stoker.engine.store.metadata import stored_metadata
from stoker.resources.composite import Composite, Member
from stoker.resources.contract import Existing, ResourceType
from stoker.resources.outcomes import Failed, Gone
from stoker.schemas.errors import Invalid, Problem
from stoker.schemas.records import Incarnation, Stack
from stoker.schemas.status import Action, Status
from stoker.schemas.values import UNKNOWN, Evaluated, Json, JsonMap, Path, select

T = TypeVar("T")
Rows: TypeAlias = dict[tuple[str, str], list[Incarnation]]
Key: TypeAlias = tuple[str, Path | None]  # a resource, with an attribute or else None for its reference

NOTHING = Evaluated(None)


class Reader:
    """It lives for one request or one step, and reads each row at most once."""

    def __init__(self, engine: Engine, credential: JsonMap | None, rows: Rows | None = None) -> None:
        self._engine, self._credential = engine, credential
        self._rows: Rows = {} if rows is None else rows
        self._stacks: dict[str, Stack | None] = {}

    async def stack(self, stack_id: str) -> Stack | None:
        if stack_id not in self._stacks:
            self._stacks[stack_id] = await self._engine.reads.stacks.one(stack_id)
        return self._stacks[stack_id]

    async def blueprint(self, stack: Stack) -> Blueprint:
        return await self._engine.blueprint(stack)

    async def load(self, stack_id: str, names: Iterable[str]) -> None:
        if missing := [(stack_id, name) for name in names if (stack_id, name) not in self._rows]:
            found = await self._engine.reads.named.many(missing)
            self._rows.update((key, found[key]) for key in missing)

    async def incarnations(self, stack_id: str, name: str) -> list[Incarnation]:
        await self.load(stack_id, [name])
        return self._rows[stack_id, name]

    async def resource(self, stack_id: str, name: str) -> Incarnation | None:
        return in_use(await self.incarnations(stack_id, name))

    def loaded(self, stack_id: str, name: str) -> Incarnation | None:
        return in_use(self._rows.get((stack_id, name), []))

    async def existing(self, stack: Stack, row: Incarnation) -> tuple[ResourceType, Existing]:
        cloud = self._engine.clouds.open(self._credential)
        resource = Handles(self._engine, stack, cloud).existing(row, row.action if row.state.pending else Action.CHECK)
        return handler_of(row), resource

    async def evaluate(self, stack: Stack, expression: Callable[[Peers], T]) -> T:
        """Evaluation is synchronous. What it lacks is fetched, all at once, and then it runs again."""
        peers = _Peers(self, stack.id)
        while True:
            value = expression(peers)
            if not peers.missing:
                return value
            missing, peers.missing = list(peers.missing), set()
            peers.fetched |= await self.values(stack, missing)

    async def values(self, stack: Stack, keys: Sequence[Key]) -> dict[Key, Evaluated]:
        """The rows are read together, and only what a row alone cannot answer costs a task."""
        await self.load(stack.id, {name for name, _ in keys})
        found = {key: await self.value(stack, *key) for key in keys if self.at_hand(stack.id, key)}
        slow = [key for key in keys if key not in found]
        return found | dict(zip(slow, await asyncio.gather(*(self.value(stack, *key) for key in slow)), strict=True))

    def at_hand(self, stack_id: str, key: Key) -> Evaluated | None:
        row = self.loaded(stack_id, key[0])
        return _stored(row, key[1]) if row else None

    async def value(self, stack: Stack, name: str, path: Path | None) -> Evaluated:
        """An attribute of a resource, or its reference if there is no path."""
        row = await self.resource(stack.id, name)
        return (_stored(row, path) or await self._attribute(stack, row, path or ())) if row else NOTHING

    async def output(self, stack: Stack, name: str) -> Evaluated:
        blueprint = await self.blueprint(stack)
        return await self.evaluate(stack, lambda peers: blueprint.output(name, peers))

    async def attributes(self, stack: Stack, row: Incarnation, extra_names: Iterable[str] = ()) -> JsonMap:
        """All that the resource has. One that cannot be read is null."""
        if not row.physical_id:
            return {}

        async def read(name: str) -> Json:
            try:
                return (_stored(row, (name,)) or await self._attribute(stack, row, (name,))).value
            except (Failed, Invalid):
                return None

        names = [*await self._attribute_names(row), *extra_names]
        return dict(zip(names, await asyncio.gather(*map(read, names)), strict=True))

    async def metadata(self, stack: Stack, row: Incarnation) -> JsonMap:
        """Evaluated on read once the stack is at rest, so that it follows signals and scaling."""
        written = row.state.metadata
        if written and row.current and stack.at_goal:
            blueprint = await self.blueprint(stack)
            written = (await self.evaluate(stack, lambda peers: blueprint.metadata(row.name, peers))).value
        return {**written, **await stored_metadata(self._engine.database, row.id)}

    async def nested(self, row: Incarnation) -> "NestedView | None":
        child = await self.stack(row.child_id) if row.child_id else None
        return NestedView(self, child) if child and not child.deleted_at else None

    async def everything(self, stack_id: str) -> dict[str, list[Incarnation]]:
        """All incarnations in a stack, by name."""
        named: dict[str, list[Incarnation]] = {}
        for row in await self._engine.reads.in_stack.one(stack_id) or ():
            named.setdefault(row.name, []).append(row)
        self._rows.update(
            ((stack_id, name), rows) for name, rows in named.items() if (stack_id, name) not in self._rows
        )
        return named

    async def members(self, stack: Stack) -> list[Member]:
        named = await self.everything(stack.id)
        return await self._members(stack, {row.name: row for rows in named.values() for row in rows if row.current})

    async def _members(self, stack: Stack, rows: dict[str, Incarnation]) -> list[Member]:
        template = (await self.blueprint(stack)).goal.template.data
        return [
            _member(row, definition)
            for name, definition in (template.get("resources") or template.get("Resources") or {}).items()
            if (row := rows.get(name))
        ]

    async def _attribute_names(self, row: Incarnation) -> Sequence[str]:
        handler = handler_of(row)
        if not handler.attributes and (nested := await self.nested(row)):
            return [name for name in await nested.outputs() if name != "OS::stack_id"]
        return [name for name, declared in handler.attributes.items() if declared.support != "hidden"]

    async def _attribute(self, stack: Stack, row: Incarnation, path: Path) -> Evaluated:
        if not path:
            names = await self._attribute_names(row)
            parts = await asyncio.gather(*(self.value(stack, row.name, (name,)) for name in names))
            values = {name: part.value for name, part in zip(names, parts, strict=True)}
            return Evaluated(values, any(part.hidden for part in parts))
        handler, resource = await self.existing(stack, row)
        if isinstance(handler, Composite):
            nested = await self.nested(row)
            return Evaluated(await handler.read(resource, nested, path), nested.hidden) if nested else NOTHING
        if path[0] not in (*handler.attributes, "show") and not handler.any_attribute:
            raise Failed(f"The Referenced Attribute ({row.name} {path[0]}) is incorrect.")
        try:
            value = await handler.attribute(resource, str(path[0]))
        except Gone:
            return NOTHING
        return Evaluated(handler.pick(value, path), _is_hidden(handler, row, str(path[0])))


class NestedView:
    """Implements `resources.composite.Nested`, and notes whether anything that it gave out was hidden."""

    def __init__(self, reader: Reader, stack: Stack) -> None:
        self._reader, self.stack, self.hidden = reader, stack, False

    async def blueprint(self) -> Blueprint:
        return await self._reader.blueprint(self.stack)

    async def members(self) -> Sequence[Member]:
        return await self._reader.members(self.stack)

    async def names(self) -> Sequence[str]:
        stack = self.stack
        if stack.action in (Action.CREATE, Action.UPDATE) and stack.status is Status.COMPLETE and stack.at_goal:
            return (await self.blueprint()).names
        return [member.name for member in await self.members()]

    async def reference(self, member: str) -> Json:
        return self._note(await self._reader.value(self.stack, member, None))

    async def attribute(self, member: str, path: Path) -> Json:
        return self._note(await self._reader.value(self.stack, member, path))

    async def each(self, members: Sequence[str], path: Path | None) -> JsonMap:
        found = await self._reader.values(self.stack, [(member, path) for member in members])
        return {member: self._note(found[member, path]) for member in members}

    async def outputs(self) -> Sequence[str]:
        return list((await self.blueprint()).outputs)

    async def output(self, name: str) -> Json:
        try:
            return self._note(await self._reader.output(self.stack, name))
        except Invalid as error:
            place = f"Error in {self.stack.owner} output {name}"
            raise Invalid(Problem(f"{place}: {each.cause}", kind=each.kind) for each in error.problems) from None

    def _note(self, evaluated: Evaluated) -> Json:
        self.hidden |= evaluated.hidden
        return evaluated.value


class _Peers:
    def __init__(self, reader: Reader, stack_id: str) -> None:
        self._reader, self._stack_id = reader, stack_id
        self.fetched: dict[Key, Evaluated] = {}
        self.missing: set[Key] = set()

    def reference(self, name: str) -> Evaluated:
        return self._answer((name, None))

    def attribute(self, name: str, path: Path) -> Evaluated:
        return self._answer((name, path))

    def _answer(self, key: Key) -> Evaluated:
        if answer := self.fetched.get(key) or self._reader.at_hand(self._stack_id, key):
            return answer
        self.missing.add(key)
        return Evaluated(UNKNOWN)


def in_use(rows: Sequence[Incarnation]) -> Incarnation | None:
    """The current incarnation or, of a name that the goal has dropped, the newest."""
    return rows[0] if len(rows) == 1 else max(rows, key=lambda row: (row.current, row.created_at), default=None)


def _member(row: Incarnation, definition: JsonMap) -> Member:
    failed = row.status is Status.FAILED
    changing = row.status is Status.IN_PROGRESS and row.action in (Action.CREATE, Action.UPDATE)
    return Member(
        row.name, definition, row.physical_id, _reference(row), failed, row.created_at, changing, row.state.configured
    )


def _reference(row: Incarnation) -> Json:
    return row.physical_id if row.state.reference is None else row.state.reference


def _stored(row: Incarnation, path: Path | None) -> Evaluated | None:
    """The answer, if the row alone has it."""
    if not row.physical_id:
        return NOTHING
    handler = handler_of(row)
    if path is None:
        secret = row.state.reference is not None and any(each.secret for each in handler.attributes.values())
        return Evaluated(_reference(row), secret or (handler.reference_echoes and bool(row.state.hidden)))
    if not path or (name := str(path[0])) not in row.state.attributes:
        return None
    if name in handler.attributes and handler.attributes[name].live:
        return None
    return Evaluated(select(row.state.attributes[name], path[1:]), _is_hidden(handler, row, name))


def _is_hidden(handler: ResourceType, row: Incarnation, name: str) -> bool:
    declared = handler.attributes.get(name)
    if declared is None:  # such as "show", which may repeat anything
        return bool(row.state.hidden)
    return declared.secret or (declared.echoes and bool(row.state.hidden))
