"""A stack and everything below it, read in two queries."""

from collections.abc import Iterator

from stoker.engine.binding.reader import Reader
from stoker.engine.context import Engine
from stoker.engine.planning import paths
from stoker.engine.store import listings
from stoker.schemas.records import Incarnation, Stack
from stoker.schemas.values import JsonMap


class Tree(Reader):
    def __init__(self, engine: Engine, credential: JsonMap | None, top: Stack) -> None:
        super().__init__(engine, credential)
        self.top = top
        self.stacks: dict[str, Stack] = {}
        self.named: dict[str, dict[str, list[Incarnation]]] = {}  # by stack, then by name
        self._paths: dict[str, str] = {}
        self.add_stack(top)

    @classmethod
    async def read(cls, engine: Engine, credential: JsonMap | None, top: Stack) -> "Tree":
        tree = cls(engine, credential, top)
        if top.revision:  # else it has never been stored
            for stack in await listings.descendants(engine.database, top, engine.settings.max_nesting):
                if stack.parent_id in tree.stacks:  # a nested stack that was retained outlives its parent
                    tree.add_stack(stack)
            found = await engine.reads.in_stack.many(list(tree.stacks))
            for stack_id in tree.stacks:
                for row in found[stack_id]:
                    tree.add_row(row)
        return tree

    def add_stack(self, stack: Stack) -> None:
        self.stacks[stack.id] = self._stacks[stack.id] = stack
        self.named.setdefault(stack.id, {})
        self._paths[stack.id] = "" if stack is self.top else self.path(stack.ancestors[-1], stack.owner or "")

    def add_row(self, row: Incarnation) -> None:
        self._rows[row.stack_id, row.name] = rows = self.named[row.stack_id].setdefault(row.name, [])
        rows.append(row)

    def path(self, stack_id: str, name: str) -> str:
        return paths.join(self._paths[stack_id], name)

    def walk(self, stack_id: str | None = None) -> Iterator[tuple[str, Incarnation]]:
        """Each current incarnation with its path, owners before their members."""
        named = self.named.get(stack_id or self.top.id, {})
        for name in sorted(named, key=lambda each: each.rjust(12) if each.isdecimal() else each):
            for row in named[name]:
                if row.current:
                    yield self.path(row.stack_id, name), row
                    if row.child_id:
                        yield from self.walk(row.child_id)

    async def everything(self, stack_id: str) -> dict[str, list[Incarnation]]:
        return self.named.get(stack_id, {})
