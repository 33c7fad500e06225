"""Types whose object is a nested stack. They say what it should be, and the engine runs it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.resources.outcomes import Failed
from stoker.schemas.values import Json, JsonMap, Path, is_known


@dataclass(frozen=True, slots=True)
class Member:
    """A resource of the nested stack, as it stands."""

    name: str
    definition: JsonMap  # its entry in the nested stack's template
    physical_id: str | None
    reference: Json
    failed: bool
    created_at: datetime
    changing: bool = False  # an earlier goal has not finished with it
    has_served: bool = False  # it was complete once


@dataclass(frozen=True, slots=True)
class Outline:
    """What a nested stack is worked out from. Before a stack runs, any value in it may be UNKNOWN."""

    properties: JsonMap
    update_policy: JsonMap
    data: JsonMap  # the type's own; changes are kept, except in validation and previews
    members: Sequence[Member] = ()
    creating: bool = True
    adopting: Sequence[str] = ()  # the members that the adopt data describes
    most_members: float = math.inf

    def make_room(self, count: int) -> None:
        """A size that was computed has not been validated, and must be refused before it is written out."""
        if count > self.most_members:
            raise Failed(f"Maximum resources per stack exceeded: the limit is {self.most_members}.")


@dataclass(frozen=True, slots=True)
class Child:
    template: JsonMap | str  # a template, or the name of one among the stack's files
    parameters: JsonMap = field(default_factory=dict)
    timeout_mins: int | None = None
    pause: float = 0  # seconds to wait after each batch
    text: str | None = None  # of the named template, when it was fetched and is not among the files
    batches: Sequence[JsonMap] = ()  # the members in each, with their definitions until then, or None if they are new


class Nested(Protocol):
    """Reads through to the nested stack. Reads that are awaited together share one query."""

    async def members(self) -> Sequence[Member]: ...

    async def names(self) -> Sequence[str]:
        """Those of the members, which mostly takes no reading."""

    async def reference(self, member: str) -> Json: ...

    async def attribute(self, member: str, path: Path) -> Json: ...

    async def each(self, members: Sequence[str], path: Path | None) -> JsonMap:
        """An attribute of many members by name, or their references if there is no path."""

    async def outputs(self) -> Sequence[str]: ...

    async def output(self, name: str) -> Json: ...


class Composite(ResourceType):
    effects = False
    always_updates = True
    needs_members = True  # False spares reading them

    async def prepare(self, resource: Draft) -> None:
        """Fetch into `data` whatever `goal` needs. It runs before each create or update."""

    async def settle(self, resource: Draft, reached: bool) -> None:
        """The create or update that `prepare` began is over, whether or not it has reached its goal."""

    def goal(self, outline: Outline) -> Child:
        """What the nested stack should be in the end."""
        raise NotImplementedError

    def foreseeable(self, outline: Outline) -> bool:
        """Whether `goal` can be worked out in a preview. Unknown values may only sit inside members' definitions."""
        shape = (value.get("type") if isinstance(value, dict) else value for value in outline.properties.values())
        return all(map(is_known, shape))

    def rollout(self, outline: Outline, goal: Child) -> Child | None:
        """The way to `goal` in batches, or None to go straight there. In place of the last batch it is asked again."""
        return None

    def sample(self, outline: Outline) -> tuple[Child, int] | None:
        """What validation checks in the goal's place, and how many times over it counts. None checks nothing."""
        return self.goal(outline), 1

    async def read(self, resource: Existing, nested: Nested, path: Path) -> Json:
        """The value of `get_attr`, where `path` starts with the attribute's name."""
        raise NotImplementedError

    async def read_reference(self, resource: Existing, nested: Nested) -> Json:
        """What `get_resource` gives."""
        return resource.id
