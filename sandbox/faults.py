"""Ways for a test to make chosen calls go wrong."""

import asyncio
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from stoker.sandbox.service import Call

LOGINS = "^/identity/(auth|OS-TRUST)/"


def is_match(call: Call, method: str, path: str) -> bool:
    """`method` may be "*". `path` is a pattern, searched for in "/TYPE/path" (which leaves out the version)."""
    return method in ("*", call.method) and re.search(path, f"/{call.service}{call.path}") is not None


@dataclass
class Fault:
    method: str
    path: str
    times: int | None  # None: until the faults are cleared
    acts: bool = True  # the service does what was asked
    status: int | None = None  # the caller gets this error, whatever the service did
    message: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    drops: bool = False  # the caller gets no answer at all
    seconds: float | None = 0  # the call is held this long, or until `release`
    holds_reply: bool = False  # it is held after the service has acted, not before
    hits: int = 0
    reached: asyncio.Event = field(default_factory=asyncio.Event)  # a call is being held, or has been
    _released: asyncio.Event = field(default_factory=asyncio.Event)

    def release(self) -> None:
        """Let held calls go on, and catch no more."""
        self.times = 0
        self._released.set()

    async def wait(self) -> None:
        self.reached.set()
        if self.seconds != 0:
            waiting = asyncio.create_task(self._released.wait())
            await asyncio.wait([waiting], timeout=self.seconds)
            waiting.cancel()


class Faults:
    """Each method sets a trap for the next `times` calls that match: see `is_match`."""

    def __init__(self) -> None:
        self._faults: list[Fault] = []
        self._watchers: list[Callable[[Call], Fault | None]] = []

    def watch(self, watcher: Callable[[Call], Fault | None]) -> None:
        """Show it each call before the service acts. It may answer with a fault for that call."""
        self._watchers.append(watcher)

    def fail(
        self,
        method: str,
        path: str,
        status: int = 500,
        message: str = "The sandbox was told to fail this call.",
        *,
        times: int | None = 1,
        acts: bool = False,
    ) -> Fault:
        return self._add(Fault(method, path, times, acts=acts, status=status, message=message))

    def throttle(self, method: str, path: str, retry_after: float = 0, *, times: int | None = 1) -> Fault:
        headers = {"Retry-After": f"{retry_after:g}"}
        return self._add(Fault(method, path, times, acts=False, status=429, message="Slow down.", headers=headers))

    def delay(self, method: str, path: str, seconds: float, *, times: int | None = 1) -> Fault:
        return self._add(Fault(method, path, times, seconds=seconds))

    def hold(self, method: str, path: str, *, times: int | None = 1, acted: bool = False) -> Fault:
        """Keep the call waiting until the fault is released: before the service acts, or after."""
        return self._add(Fault(method, path, times, seconds=None, holds_reply=acted))

    def drop_reply(
        self, method: str, path: str, *, times: int | None = 1, acts: bool = True, late: float | None = 0
    ) -> Fault:
        """Close the connection with no answer. The service acts `late` seconds afterwards, or (None) on release."""
        return self._add(Fault(method, path, times, acts=acts, drops=True, seconds=late))

    @contextmanager
    def losing_replies(self) -> Iterator[None]:
        """Every change is made, but is answered only when it is asked for a second time."""
        asked = set()

        def lose(call: Call) -> Fault | None:
            change = call.method, call.service, call.path, *(call.body if isinstance(call.body, dict) else ())
            if call.method in ("GET", "HEAD") or change in asked or is_match(call, "*", LOGINS):
                return None
            asked.add(change)
            return Fault(call.method, call.path, 1, drops=True)

        self.watch(lose)
        try:
            yield
        finally:
            self._watchers.remove(lose)

    def clear_faults(self) -> None:
        self._watchers.clear()
        while self._faults:
            self._faults.pop().release()

    def fault_for(self, call: Call) -> Fault | None:
        for watcher in self._watchers:
            if chosen := watcher(call):
                return chosen
        for fault in self._faults:
            if (fault.times is None or fault.hits < fault.times) and is_match(call, fault.method, fault.path):
                fault.hits += 1
                return fault
        return None

    def _add(self, fault: Fault) -> Fault:
        self._faults.append(fault)
        return fault
