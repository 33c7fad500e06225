"""One evaluation: what it may read, and what it has noticed so far."""

from typing import Protocol

from stoker.engine.language.faults import MAX_DEPTH, MAX_SIZE, too_deep, too_large
from stoker.schemas.goal import Goal, Identity
from stoker.schemas.values import UNKNOWN, Evaluated, Json, Path, Unknown


class Peers(Protocol):
    """What an expression may ask about the other resources of its stack. Any answer may be UNKNOWN."""

    def reference(self, name: str) -> Evaluated: ...

    def attribute(self, name: str, path: Path) -> Evaluated:
        """`path` starts with the attribute's name. An empty one asks for all attributes."""


class Unbuilt:
    """The peers of a stack that has not run."""

    def reference(self, name: str) -> Evaluated:
        return Evaluated(UNKNOWN)

    def attribute(self, name: str, path: Path) -> Evaluated:
        return Evaluated(UNKNOWN)


UNBUILT = Unbuilt()


class Bindings(Protocol):
    """What an expression may ask about its stack."""

    goal: Goal
    identity: Identity

    def parameter(self, name: str) -> Evaluated: ...

    def condition(self, name: str, trail: tuple[str, ...]) -> bool | Unknown: ...

    def check_reference(self, name: Json) -> None: ...


class Scope:
    __slots__ = ("hidden", "peers", "spent", "stack", "trail", "unknowns")

    def __init__(self, stack: Bindings, peers: Peers = UNBUILT) -> None:
        self.stack = stack
        self.peers = peers
        self.hidden = stack.goal.hidden_template  # something hidden has been read
        self.unknowns = 0  # a function compares this before and after its arguments, and so need not search them
        self.spent = 0
        self.trail: tuple[str, ...] = ()  # the conditions that wait for this one

    def take(self, found: Evaluated) -> Json:
        """Let in a value from outside the expression."""
        value, hidden = found
        if hidden:
            self.hidden = True
        self.weigh(value)
        return value

    def unknown(self) -> Unknown:
        self.unknowns += 1
        return UNKNOWN

    def spend(self, size: int) -> None:
        """Whatever can multiply the size of its input says so here first."""
        self.spent += size
        if self.spent > MAX_SIZE:
            raise too_large()

    def weigh(self, value: Json, depth: int = 0) -> None:
        if isinstance(value, str):
            self.spend(len(value) + 4)
        elif isinstance(value, list | dict):
            if depth > MAX_DEPTH:
                raise too_deep()
            self.spend(4 + sum(map(len, value)) if isinstance(value, dict) else 4)
            for item in value.values() if isinstance(value, dict) else value:
                self.weigh(item, depth + 1)
        else:
            self.spend(4)
            self.unknowns += value is UNKNOWN
