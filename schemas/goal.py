"""A goal: everything that says what one stack should be."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from stoker.schemas.values import JsonMap


@dataclass(eq=False, slots=True)
class Document:
    """A template, an environment or a set of files, as JSON data that nobody changes.

    The store hands out one object per project and content, so whatever is kept in `derived`
    (a compiled form, a parsed file) is worked out once per process and never crosses projects.
    """

    data: JsonMap
    derived: dict[Any, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Goal:
    template: Document
    environment: Document  # already merged, and without its `parameters`
    files: Document  # name -> text; a whole tree of stacks shares one
    parameters: JsonMap  # as given, before defaults and conversion
    hidden_parameters: frozenset[str] = frozenset()  # computed from something hidden in the parent
    hidden_template: bool = False  # a generated template with hidden values written into it
    facade: JsonMap = field(default_factory=dict)  # the owner's metadata and policies, for `resource_facade`
    batches: Sequence[JsonMap] = ()  # of a rollout: the members in each, with their definitions until then


@dataclass(frozen=True, slots=True)
class Identity:
    """Which stack a goal is for: the source of the pseudo-parameters."""

    project: str
    name: str
    id: str
    depth: int = 0


def stack_arn(project: str, name: str, id: str) -> str:
    return f"arn:openstack:heat::{quote(project, safe='')}:stacks/{quote(name, safe='')}/{quote(id, safe='')}"
