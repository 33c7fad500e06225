"""An incarnation, as its type's steps see it."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from stoker.engine.binding.host import EngineHost
from stoker.engine.context import Engine
from stoker.engine.planning import typenames
from stoker.resources.cloud import Cloud
from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.resources.outcomes import Failed
from stoker.schemas.records import Incarnation, Stack
from stoker.schemas.status import Action

LONG_AGO = 1e9  # seconds: what `elapsed` says of an action that has ended


def handler_of(row: Incarnation) -> ResourceType:
    handler = typenames.handler_of(row.state.kind)
    if handler is None:
        raise Failed(f"The resource type {row.state.kind} is no longer installed.")
    return handler


async def _keep_nothing() -> None:
    """A read has no checkpoint."""


@dataclass(frozen=True, slots=True)
class Handles:
    engine: Engine
    stack: Stack
    cloud: Cloud
    checkpoint: Callable[[], Awaitable[None]] = _keep_nothing

    def draft(self, row: Incarnation, action: Action, now: float | None = None) -> Draft:
        return Draft(*self._shared(row, action, now))

    def existing(self, row: Incarnation, action: Action, now: float | None = None) -> Existing:
        if row.physical_id is None:
            raise Failed(f"The resource {row.name} has not been created.")
        own = row.physical_id, row.state.attributes, row.state.applied, frozenset(row.state.uncertain)
        return Existing(*self._shared(row, action, now) + own)

    def _shared(self, row: Incarnation, action: Action, now: float | None) -> tuple[Any, ...]:
        """The fields of a Draft, in order."""
        state, pending = row.state, row.state.pending
        progress, elapsed = (pending.progress, (now or time.time()) - pending.started) if pending else ({}, LONG_AGO)
        what = self.stack.identity, row.name, action, state.token, state.properties, state.metadata, state.data
        return *what, progress, elapsed, self.cloud, EngineHost(self.engine, self.stack, row), self.checkpoint
