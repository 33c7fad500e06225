"""What the decision needs from the cloud: ids for names, and a fresh look at objects that are in doubt."""

from collections.abc import Sequence

from stoker.engine.binding.handles import Handles
from stoker.engine.planning.decision import Observations, is_reusable, needs_observing
from stoker.engine.planning.desired import Desired
from stoker.resources.cloud import Cloud, Refused
from stoker.resources.lookups import resolve_names
from stoker.resources.outcomes import Cause, Failed, Gone, NotYet, Transient
from stoker.schemas.records import Incarnation
from stoker.schemas.status import Action
from stoker.schemas.values import JsonMap, is_known


async def with_ids(cloud: Cloud, desired: Desired, rows: Sequence[Incarnation]) -> JsonMap:
    """The desired properties with ids for names. A name that one of `rows` has used keeps the id that it had then."""
    if not desired.handler.effects:
        return desired.properties
    kept = kept_ids(desired, rows)
    fresh = {name: value for name, value in desired.properties.items() if name not in kept and is_known(value)}
    return {**desired.properties, **kept, **await resolve_names(cloud, desired.handler.properties, fresh)}


def kept_ids(desired: Desired, rows: Sequence[Incarnation]) -> JsonMap:
    """The properties that are written as they were for one of `rows`, with the ids that their names had then."""
    kept: JsonMap = {}
    for row in sorted(rows, key=lambda each: each.current):
        if row.state.kind == desired.kind:
            stored, written = row.state.properties, {**row.state.properties, **row.state.spelled}
            kept |= {name: stored[name] for name in stored if desired.properties.get(name, ...) == written[name]}
    # Only where a name stood for an id: elsewhere "equal" would let 1 stand in for true.
    return {name: value if value != (new := desired.properties[name]) else new for name, value in kept.items()}


async def observe_rows(handles: Handles, desired: Desired, rows: Sequence[Incarnation], drift: bool) -> Observations:
    """Look at the incarnations that have failed or, to find drift, at all that are at rest."""
    return {
        row.id: await _observe(handles, desired, row, drift)
        for row in rows
        if not row.child_id
        and (needs_observing(desired, row) or (drift and is_reusable(desired, row) and not row.state.pending))
    }


async def _observe(handles: Handles, desired: Desired, row: Incarnation, drift: bool) -> JsonMap | None:
    state = row.state
    resource = handles.existing(row, Action.CHECK if state.configured else Action.CREATE)
    try:
        if not state.suspended:  # it is in no state to be judged, and the update resumes it
            await desired.handler.observe(resource)
        live = await desired.handler.live_properties(resource) if drift else {}
        return await handles.engine.reads.heeded(handles.stack, row.name, live)
    except Failed as error:
        if isinstance(error, Transient | Refused) and not isinstance(error, Gone):
            raise  # the look has failed, which says nothing of the object
        # Data outlives an error state, such as that of a volume which could not grow. The update then fails instead.
        return {} if desired.handler.holds_data and state.configured and not isinstance(error, Gone) else None
    except NotYet as error:
        if not state.configured or row.action is Action.DELETE:
            return None  # it never became ready, or it is on its way out
        if error.cause is Cause.CLOUD:
            raise
        return {}
