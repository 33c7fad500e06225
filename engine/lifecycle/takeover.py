"""What an adoption does besides, when it takes a live stack over from Heat."""

import secrets

from stoker.engine.lifecycle.step import Step
from stoker.engine.planning.desired import Desired
from stoker.engine.store import takeovers
from stoker.resources.composite import Composite
from stoker.schemas.records import Incarnation
from stoker.schemas.values import JsonMap


async def carry_over(step: Step, row: Incarnation, desired: Desired, entry: JsonMap) -> None:
    state = row.state
    if isinstance(desired.handler, Composite):
        # Its reference is made from the token, and so comes out as it did in Heat.
        state.kind, state.token = desired.kind, entry["name"].rpartition("-")[2] + secrets.token_hex(10)
    if "access_key" in state.data and "secret_key" in state.data:
        key, secret = str(state.data["access_key"]), str(state.data["secret_key"])
        await takeovers.keep_guest(step.engine.database, row.id, key, secret)
    # Heat's metadata includes the template's, which must go on following the template.
    entry["metadata"] = {key: value for key, value in entry["metadata"].items() if key not in desired.metadata}
    if row.physical_id:
        row.physical_id = await desired.handler.take_over(step.existing(row), entry["software"]) or row.physical_id
