"""Brings one name of a stack to its definition."""

import secrets

from stoker.engine.binding.observation import observe_rows, with_ids
from stoker.engine.binding.reader import in_use
from stoker.engine.lifecycle import actions
from stoker.engine.lifecycle.consent import require_consent
from stoker.engine.lifecycle.hooks import pause_at_hook
from stoker.engine.lifecycle.step import Step, Untouched
from stoker.engine.lifecycle.takeover import carry_over
from stoker.engine.lifecycle.turns import TURN
from stoker.engine.lifecycle.waits import RETRY
from stoker.engine.planning.decision import Decision, Verdict, decide, decide_external, differing, veto
from stoker.engine.planning.desired import Desired, desire
from stoker.engine.store import loans, signals
from stoker.engine.store.rows import clean
from stoker.resources.composite import Composite
from stoker.resources.guests import zaqar
from stoker.resources.outcomes import Cause, Failed, MustReplace
from stoker.schemas.records import Flag, Incarnation
from stoker.schemas.status import Action, Status
from stoker.schemas.values import JsonMap, select


async def converge(step: Step) -> None:
    try:
        if not await actions.resume_own(step):
            await _decide_and_act(step)
    except MustReplace:
        row = step.row
        assert row
        row.state.attempted, row.state.spelled, row.state.pending = None, {}, None
        step.announce(row, Status.COMPLETE, "It cannot be updated in place.")
        await actions.set_aside(step)
        if not step.task.fate:
            desired = await _desired(step)
            await _unless_vetoed(step, desired, Decision(Verdict.REPLACE, row))
            await _create(step, desired, replacing=row)


async def _desired(step: Step) -> Desired:
    blueprint = await step.engine.blueprint(step.stack)
    await step.reader.load(step.stack.id, step.task.requires)
    return await step.reader.evaluate(step.stack, lambda peers: desire(blueprint, step.task.name, peers))


def _restored(step: Step, desired: Desired, properties: JsonMap) -> JsonMap:
    """In a restore, the properties that bring back what the snapshot saved."""
    saved = step.task.payload and step.task.payload.get("saved")
    return desired.handler.restored(properties, saved) if saved else properties


async def _decide_and_act(step: Step) -> None:
    desired = await _desired(step)
    if desired.external_id:
        await _refer(step, desired)
    elif step.stack.action is Action.ADOPT:
        await _adopt(step, desired)
    elif any(row.state.kind for row in step.rows):
        await _change(step, desired)
    else:
        await _create(step, desired)


async def _change(step: Step, desired: Desired) -> None:
    properties = await with_ids(step.cloud, desired, step.rows)
    decision = await _settled_decision(step, desired, _restored(step, desired, properties))
    if decision.row is None:
        await _create(step, desired)
        return
    await pause_at_hook(step, decision.row, "pre", Action.UPDATE)
    await _unless_vetoed(step, desired, decision)
    if decision.verdict is Verdict.REPLACE:
        await _create(step, desired, replacing=decision.row)
    elif decision.verdict is Verdict.UPDATE:
        await _update(step, desired, properties, decision.row, decision.changed)
    else:
        _keep(step, desired, properties, decision.row)


async def _settled_decision(step: Step, desired: Desired, properties: JsonMap) -> Decision:
    """Decide, and if an earlier action is under way on the chosen incarnation, deal with that and decide again."""
    for each in step.rows:
        # A delete that has not got anywhere is called off, since the goal may want that object back.
        cause = each.state.pending.cause if each.state.pending else None
        if each.action is Action.DELETE and cause in (RETRY, TURN, Cause.CHILD):
            await actions.interrupt(step, each)
    while True:
        seen = await observe_rows(step.handles, desired, step.rows, Flag.OBSERVE in step.stack.flags)
        decision = decide(desired, properties, step.rows, seen, _required(step))
        row = decision.row
        if decision.verdict is Verdict.REPLACE or not row or not row.state.pending or row.child_id:
            if inherited := actions.own_row(step):  # what it decided by has changed since, and nobody else will come
                await actions.interrupt(step, inherited)
            return decision
        cloud_is_working = row.state.pending.cause in (Cause.CLOUD, RETRY, None)
        if cloud_is_working or not differing(row.state.properties, properties):
            await actions.inherit(step, row)
        else:
            await actions.interrupt(step, row)


async def _create(step: Step, desired: Desired, replacing: Incarnation | None = None) -> None:
    if replacing:
        await require_consent(step, replacing, "replaced")
    row = _fresh_row(step, desired)
    await pause_at_hook(step, row, "pre", Action.CREATE)
    properties = await with_ids(step.cloud, desired, [])  # afresh: a name may have moved on to a new object
    first = "nest" if isinstance(desired.handler, Composite) else "create"
    await _apply(step, desired, properties, row, Action.CREATE, [first, "configure", "observe", "post_hook"])


async def _update(step: Step, desired: Desired, properties: JsonMap, row: Incarnation, changed: frozenset[str]) -> None:
    state = row.state
    if changed and desired.handler.data_lost(properties, changed):
        await require_consent(step, row, "erased")
    if not state.configured:
        state.applied = state.properties
    state.uncertain = sorted(changed)
    program = [
        *(["nest"] if row.child_id else ["resume", "see_resumed"] if state.suspended else []),
        *([] if state.configured else ["configure"]),
        *(["restore"] if state.released else []),
    ]
    await _apply(step, desired, properties, row, Action.UPDATE, [*program, "update", "observe", "post_hook"])


async def _apply(
    step: Step, desired: Desired, properties: JsonMap, row: Incarnation, action: Action, program: list[str]
) -> None:
    if desired.kind in step.denied_types:  # validation cannot see a type that is computed or fetched
        raise Failed(f"You are not authorized to use resource_types:{desired.kind}.")
    vault, requirements = step.engine.database.vault, _requirements(step)
    claims = [vault.key(step.stack.project, claim) for claim in desired.handler.claims(properties)]
    _describe(step, desired, properties, row)
    notes: JsonMap = {"built on": requirements, "claims": claims, "claims more": not set(claims) <= set(row.claims)}
    row.state.attempted = _restored(step, desired, properties)
    if row.state.attempted is not properties:  # or the next update would undo the restore
        notes["count as applied"] = properties
    # Until it has succeeded, the object may stand on the old as well as the new.
    row.built_on, row.claims = sorted({*row.built_on, *requirements}), sorted({*row.claims, *claims})
    await actions.perform(step, row, action, program, notes)


def _keep(step: Step, desired: Desired, properties: JsonMap, row: Incarnation) -> None:
    """Nothing to do in the cloud. The row is written only if its edges or policies have changed."""

    def record() -> object:
        return row.type, row.built_on, row.state.deletion_policy, row.state.hidden, row.state.spelled

    before = record()
    _describe(step, desired, properties, row)
    actions.rest_on(row, _requirements(step))
    if record() != before or not row.current:
        step.start_something()
        step.row = row


async def _refer(step: Step, desired: Desired) -> None:
    """An object that the stack only names. It is checked, and never changed or deleted."""
    decision = decide_external(desired, in_use(step.rows))
    await _unless_vetoed(step, desired, decision)
    row = decision.row or _fresh_row(step, desired)
    if decision.verdict is Verdict.NOTHING:
        _keep(step, desired, row.state.applied, row)
    else:
        row.physical_id, row.state.external = desired.external_id, True
        await _apply(step, desired, desired.properties, row, Action.CHECK, ["observe"])


async def _adopt(step: Step, desired: Desired) -> None:
    """Take an existing object, as the adopt data describes it, once it is seen to be healthy."""
    entry, nested = step.task.payload, isinstance(desired.handler, Composite)
    if not isinstance(entry, dict) or not (nested or entry.get("resource_id")):
        raise Failed("The adopt data gives no resource_id for it.")
    if obstacle := desired.handler.unadoptable(desired.properties):  # the request could not know every value
        raise Failed(f"It cannot be adopted: {obstacle}")
    if select(entry, ("resource_data", zaqar.QUEUE)):
        raise Failed("It cannot be adopted: its guest's user for Zaqar could never be deleted.")
    row, properties = _fresh_row(step, desired), await with_ids(step.cloud, desired, [])
    row.physical_id = None if nested else clean(str(entry["resource_id"]))
    row.state.adopted, row.state.data = True, dict(entry.get("resource_data") or {})
    await loans.add(step.engine.database.pool, step.task.root_id, [row.id])
    if Flag.TAKEOVER in step.stack.flags:
        await carry_over(step, row, desired, entry)
    if entry.get("metadata"):
        await step.draft(row).host.edit_metadata(lambda stored: stored.update(entry["metadata"]))
        if isinstance(letters := entry.get("letters"), list):
            async with step.engine.database.transaction() as connection:
                await signals.note_letters(connection, row.id, [clean(str(each))[:64] for each in letters])
    await _apply(step, desired, properties, row, Action.ADOPT, ["nest", "observe"] if nested else ["observe"])


def _fresh_row(step: Step, desired: Desired) -> Incarnation:
    """The row that has been waiting for this name, or else a new one, which takes the task's id."""
    waiting = next((row for row in step.rows if not row.state.kind), None)
    return waiting or Incarnation(step.task.id, step.stack.id, desired.name, desired.type, created_at=step.claim.now)


def _describe(step: Step, desired: Desired, properties: JsonMap, row: Incarnation) -> None:
    if not row.state.kind:
        row.state.kind, row.state.token = desired.kind, secrets.token_hex(16)
        row.state.unhealthy = False  # a mark from before it was started says nothing of the new object
    if not row.current:
        step.report.chosen = row.id
    state = row.state
    row.type, state.hidden, state.deletion_policy = desired.type, sorted(desired.hidden), desired.deletion_policy
    state.metadata, state.hidden_metadata = desired.metadata, desired.hidden_metadata
    state.update_policy = desired.update_policy
    state.spelled = {name: value for name, value in desired.properties.items() if properties.get(name) != value}


def _requirements(step: Step) -> list[int]:
    return sorted(row.id for row in _required(step))


def _required(step: Step) -> list[Incarnation]:
    return [row for name in step.task.requires if (row := step.reader.loaded(step.stack.id, name))]


async def _unless_vetoed(step: Step, desired: Desired, decision: Decision) -> None:
    if decision.changed or decision.verdict is Verdict.REPLACE:
        restricted = (await step.engine.blueprint(step.stack)).restricted(desired.name)
        if why_not := veto(desired, decision, restricted):
            raise Untouched(why_not)
