"""Moves and imports: objects that exist already, and come to a new name as an update begins.

They are made in a tree in memory, so the plan is an ordinary one. To apply it stores them with the update.
"""

import secrets
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from stoker.engine import coordinator
from stoker.engine.binding.handles import Handles
from stoker.engine.binding.observation import with_ids
from stoker.engine.binding.tree import Tree
from stoker.engine.context import Engine
from stoker.engine.planning import paths
from stoker.engine.planning.decision import Verdict
from stoker.engine.planning.desired import Desired
from stoker.engine.planning.provider import TEMPLATE
from stoker.engine.requests.preconditions import require_at_rest
from stoker.engine.review.plan import flattened
from stoker.engine.review.preview import Change
from stoker.engine.store import arrivals, loans
from stoker.engine.store.trees import Trees
from stoker.resources.outcomes import Failed, NotYet, Transient
from stoker.schemas.errors import Busy, NotFound, Refusal
from stoker.schemas.goal import Document, Goal
from stoker.schemas.records import Incarnation, Stack, State
from stoker.schemas.status import Action
from stoker.schemas.values import is_known


class Arrivals:
    def __init__(self, engine: Engine, tree: Tree) -> None:
        self._engine, self._tree = engine, tree
        self._rows: dict[str, Incarnation] = {}  # by their new paths
        self._scaffolds: list[tuple[Stack, Incarnation]] = []
        self._moves: dict[str, str] = {}
        self._empty = Goal(Document({"heat_template_version": "2015-04-30"}), Document({}), Document({}), {})
        self.origins: dict[int, str | None] = {}

    async def arrange(self, moves: Mapping[str, str], imports: Mapping[str, str]) -> None:
        for old, new in moves.items():
            await self._move(old, new)
        for path, physical_id in sorted(imports.items()):  # a plan and its update must number them alike
            if await self._engine.reads.holders(physical_id) or list(imports.values()).count(physical_id) > 1:
                raise Busy(f"The object {physical_id} belongs to a resource already.")
            self._rows[path] = row = self._new_row(*self._vacancy(path), physical_id, State(adopted=True))
            self.origins[row.id] = None

    async def recognise(self, handles: Handles, desired: Desired, rows: Sequence[Incarnation]) -> None:
        """Once a preview knows what an imported resource should be, look at what it is."""
        for row in rows:
            if row.physical_id and not row.state.kind:
                try:
                    await self._describe(handles, desired, row)
                except Transient:
                    raise
                except (Failed, NotYet) as error:
                    raise Refusal(f"Cannot import {row.physical_id} as {desired.name}: {error}") from error

    def follow(self, protected: Sequence[str]) -> Sequence[str]:
        """Protection moves with its resource."""
        for old, new in self._moves.items():
            around = [each for each in protected if each != old and paths.within(old, each)]
            if around and not any(paths.within(new, each) for each in protected):
                raise Busy(f"{old} would leave {around[0]}, which is protected. Unprotect that first.")
            protected = [new + each[len(old) :] if paths.within(each, old) else each for each in protected]
        return protected

    def require_kept(self, changes: Sequence[Change]) -> None:
        """The point of both is that the object stays."""
        fates = {change.row.id: change.decision for change in flattened(changes) if change.row}
        for path, row in self._rows.items():
            if not (decision := fates.get(row.id)):
                raise Refusal(f"The template has no resource {path}.")
            if decision.verdict is Verdict.REPLACE:
                why = ", ".join(sorted(decision.forced_by)) or "its type or its health"
                raise Refusal(f"{path} would be replaced at once, because of {why}. Make the template match it.")

    async def store(self, trees: Trees, root: Stack) -> dict[int, int]:
        """Returns the id of each new row, by the number that stood for it in the plan."""
        await require_at_rest(trees, root)
        rows = [*self._rows.values(), *(owner for _, owner in self._scaffolds)]
        fresh = [row for row in rows if row.id < 0]
        ids = {row.id: row_id for row, row_id in zip(fresh, await trees.ids(len(fresh)), strict=True)}
        for row in fresh:
            row.id = ids[row.id]
        for stack, _ in self._scaffolds:
            trees.save(stack)
        trees.changes.documents.update(self._engine.documents.prepare(root.project, self._empty)[1])
        await arrivals.place(trees.connection, self._engine.database.vault, rows)
        await loans.add(trees.connection, root.id, [row.id for row in fresh if row.state.adopted])
        await arrivals.move_protections(trees.connection, root.id, self._moves)
        root.good_revision = None  # the old goal has no name for these objects, so a rollback would delete them
        return ids

    async def _move(self, old: str, new: str) -> None:
        row = dict(self._tree.walk()).get(old)
        if row is None or not row.was_made:
            raise NotFound(f"There is no resource {old} to move.", "ResourceNotFound")
        if row.id < 0 or row.id in self.origins or len(self._tree.named[row.stack_id][row.name]) > 1:
            raise Refusal(f"{old} is between two states. Finish the last change to it first.")
        if await arrivals.has_guest(self._engine.database, row.id):
            raise Refusal(f"{old} cannot move: a guest holds a credential that names its place.")
        if row.child_id and old.rpartition("/")[0] != new.rpartition("/")[0]:
            raise Refusal(f"{old} is a nested stack, which can only be renamed. Move its resources instead.")
        child = self._child(row) if row.child_id else None
        stack, name = self._vacancy(new)
        del self._tree.named[row.stack_id][row.name]
        row.stack_id, row.name = stack.id, name
        self._tree.add_row(row)
        if child:
            child.owner = name
            for each in list(self._tree.stacks.values()):  # their paths have changed
                self._tree.add_stack(each)
        self._rows[new], self._moves[old], self.origins[row.id] = row, new, old

    def _vacancy(self, path: str) -> tuple[Stack, str]:
        *owners, name = path.split("/")
        stack = self._tree.top
        for owner in owners:
            rows = self._tree.named[stack.id].get(owner, [])
            row = next((row for row in rows if row.current and row.child_id), None)
            stack = self._child(row) if row else self._scaffold(stack, owner)
        self._clear(stack, name)
        return stack, name

    def _child(self, owner: Incarnation) -> Stack:
        if owner.child_id not in self._tree.stacks:
            path = self._tree.path(owner.stack_id, owner.name)
            raise Refusal(f"The nested stack of {path} has been deleted. Replace or remove {path} first.")
        return self._tree.stacks[owner.child_id]

    def _clear(self, stack: Stack, name: str) -> None:
        if any(row.state.kind or row.physical_id for row in self._tree.named[stack.id].pop(name, ())):
            raise Refusal(f"There is a resource {self._tree.path(stack.id, name)} already.")

    def _scaffold(self, parent: Stack, owner: str) -> Stack:
        """An empty nested stack, which the update then fills like any other."""
        self._clear(parent, owner)
        state = State(TEMPLATE, secrets.token_hex(16), configured=True)
        name = f"{parent.name}-{owner}"[:240] + f"-{state.token[:12]}"
        identity = coordinator.new_identity(parent.project, name, len(parent.ancestors) + 1)
        stack = coordinator.new_stack(identity, parent.username, datetime.now(UTC), (parent, owner))
        stack.action, stack.revision = Action.CREATE, self._engine.documents.prepare(parent.project, self._empty)[0]
        row = self._new_row(parent, owner, stack.id, state)
        row.child_id = stack.id
        self._tree.add_stack(stack)
        self._scaffolds.append((stack, row))
        return stack

    def _new_row(self, stack: Stack, name: str, physical_id: str, state: State) -> Incarnation:
        unstored = -1 - len(self._rows) - len(self._scaffolds)
        row = Incarnation(unstored, stack.id, name, "", stack.created_at, current=True, action=Action.ADOPT)
        row.physical_id, row.state, row.reason = physical_id, state, "state changed"
        self._tree.add_row(row)
        return row

    async def _describe(self, handles: Handles, desired: Desired, row: Incarnation) -> None:
        handler, state = desired.handler, row.state
        if not handler.service or handler.always_updates or desired.external_id:
            raise Failed(f"a resource of the type {desired.type} has no object in the cloud to own.")
        if not is_known(desired.properties):
            raise Failed("its properties depend on something that this update makes or changes.")
        row.type, state.kind, state.token = desired.type, desired.kind, secrets.token_hex(16)
        state.applied = wanted = await with_ids(handles.cloud, desired, [])
        state.hidden, state.metadata, state.configured = sorted(desired.hidden), desired.metadata, True
        state.hidden_metadata, state.deletion_policy = desired.hidden_metadata, desired.deletion_policy
        state.attributes = await handler.observe(handles.existing(row, Action.ADOPT))
        state.applied = wanted | await handler.live_properties(handles.existing(row, Action.CHECK))
        reference = handler.reference(handles.existing(row, Action.CHECK))
        state.reference = None if reference == row.physical_id else reference
        key = self._engine.database.vault.key
        row.claims = [key(handles.stack.project, claim) for claim in handler.claims(state.applied)]
