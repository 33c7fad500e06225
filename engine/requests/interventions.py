"""What users and guests say to one resource, outside any traversal: signals, hooks and marks of ill health."""

from stoker.engine.binding.reader import Reader
from stoker.engine.context import Engine
from stoker.engine.language import scrub
from stoker.engine.lifecycle.hooks import HOOKS
from stoker.engine.requests.preconditions import require_idle, reread
from stoker.engine.store.rows import clean
from stoker.resources.host import signal_to
from stoker.resources.outcomes import Failed
from stoker.schemas.errors import Busy, NoSuchResource, NotSupported, Refusal
from stoker.schemas.records import Caller, Incarnation, Stack
from stoker.schemas.status import Action, Status
from stoker.schemas.values import Json
from stoker.schemas.work import Event


async def signal(engine: Engine, caller: Caller, stack: Stack, name: str, body: Json) -> None:
    reader = Reader(engine, caller.credential or await engine.reads.credential(stack.credential_id))
    row = _require(await reader.resource(stack.id, name), stack, name)
    if isinstance(body, dict) and "unset_hook" in body:
        await _clear_hook(engine, stack, row, body["unset_hook"])
    else:
        await deliver(engine, reader, stack, row, body)


async def deliver(engine: Engine, reader: Reader, stack: Stack, row: Incarnation, body: Json) -> None:
    """Hand a signal to one incarnation, whatever it is doing: it may be waiting for it in any action."""
    if not row.physical_id:
        raise Refusal(f"The Resource ({row.name}) is not available.", "ResourceNotAvailable")
    handler, resource = await reader.existing(stack, row)
    if row.action in handler.deaf_during:
        async with engine.locked(stack.root_id) as trees:
            trees.tell(stack, Event.of(row, f"Cannot signal resource during {row.action}"))
        raise NotSupported(f"Signal resource during {row.action} is not supported.")
    try:
        reason = await handler.signal(resource, body)
    except Failed as error:
        raise Refusal(f"resources.{row.name}: {await _scrubbed(engine, stack, error)}", "ResourceFailure") from error
    if not (reason or handler.signal_wakes):
        return
    reason = reason and await _scrubbed(engine, stack, reason)
    async with engine.locked(stack.root_id) as trees:
        if reason:
            trees.tell(stack, Event(row.name, row.type, row.physical_id, Action.SIGNAL, row.status, clean(reason)))
        # Even for a repeat, since the first may have been cut off before this.
        if handler.signal_wakes == "itself":
            trees.changes.woken.add((stack.id, row.name))
        elif handler.signal_wakes == "its waiters":
            waiters = await trees.awaiting_signal(stack.id, signal_to(row.name))
            trees.changes.woken.update((stack.id, name) for name in waiters)


async def wake(engine: Engine, stack_id: str, name: str) -> None:
    if stack := await engine.reads.stacks.one(stack_id):
        async with engine.locked(stack.root_id) as trees:
            trees.changes.woken.add((stack_id, name))


async def _scrubbed(engine: Engine, stack: Stack, said: object) -> str:
    """A guest's script may well quote what it was given, here or by a stack above."""
    stacks = [stack, *(await engine.reads.stacks.many(stack.ancestors)).values()] if stack.owner else [stack]
    return scrub(str(said), {secret for each in stacks for secret in (await engine.blueprint(each)).secrets})


async def mark_unhealthy(engine: Engine, stack: Stack, name: str, unhealthy: bool, reason: str | None) -> None:
    """The next update replaces a resource that is marked."""
    _require(await Reader(engine, None).resource(stack.id, name), stack, name)
    async with engine.locked(stack.root_id) as trees:
        require_idle(await reread(trees, stack))
        row = await trees.idle_row(stack.id, name)
        if row is None or row.state.pending:
            raise Busy(f"The resource {name} has an action in progress.")
        if not (unhealthy or row.state.unhealthy) and (row.action, row.status) != (Action.CHECK, Status.FAILED):
            return
        row.state.unhealthy, row.updated_at = unhealthy, trees.now
        row.action, row.status = Action.CHECK, Status.FAILED if unhealthy else Status.COMPLETE
        row.reason = clean(reason or "state changed by resource_mark_unhealthy api")
        await trees.mark(row)
        trees.tell(stack, Event.of(row))


async def _clear_hook(engine: Engine, stack: Stack, row: Incarnation, hook: Json) -> None:
    if hook not in HOOKS:
        raise Refusal(f'Invalid hook type "{hook}" for resource breakpoint on {row.name}.', "InvalidBreakPointHook")
    async with engine.locked(stack.root_id) as trees:
        if not await trees.clear_hook(stack.id, row.name, hook):
            raise Refusal(f'The "{hook}" hook is not defined on {row.name}.', "InvalidBreakPointHook")
        trees.tell(stack, Event.of(row, f"Hook {hook} is cleared"))


def _require(row: Incarnation | None, stack: Stack, name: str) -> Incarnation:
    if row is None:
        raise NoSuchResource(name, stack.name)
    return row
