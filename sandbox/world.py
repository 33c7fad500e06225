"""Everything that the sandbox holds, and the changes that are due later."""

import asyncio
import heapq
import json
import time
import uuid
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from stoker.schemas.values import JsonMap

if TYPE_CHECKING:
    from stoker.sandbox.collection import Collection
    from stoker.sandbox.service import Service

REGION = "RegionOne"
C = TypeVar("C", bound="Collection")


def fixed_id(name: str) -> str:
    """The same id in every sandbox, for a fixture."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"sandbox:{name}"))


def timestamp(seconds: float | None = None) -> str:
    return datetime.fromtimestamp(seconds or time.time(), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class World:
    def __init__(self, file: Path | None) -> None:
        saved = json.loads(file.read_text()) if file and file.exists() else {}
        self.tables: defaultdict[str, dict[str, JsonMap]] = defaultdict(dict, saved.get("tables", {}))
        self.url = ""  # where the sandbox listens
        self.services: list[Service] = []
        self.collections: dict[str, Collection] = {}  # by table
        self.ready_seconds: dict[str, float] = {}  # by table: how long a change takes
        self.gone_seconds: dict[str, float] = {}
        self._due: list[list[Any]] = saved.get("due", [])  # a heap of [time, order, table, id, method, arguments]
        self._file = file
        self._saving: asyncio.Task[None] | None = None

    def of(self, kind: type[C]) -> C:
        """Another collection, of this service or any other."""
        collection = self.collections[kind.table]
        assert isinstance(collection, kind)
        return collection

    def schedule(self, seconds: float, table: str, object_id: str, method: str, arguments: JsonMap) -> None:
        entry = [time.time() + seconds, time.monotonic_ns(), table, object_id, method, arguments]
        heapq.heappush(self._due, entry)
        asyncio.get_running_loop().call_later(seconds + 0.001, self.settle)

    def settle(self) -> None:
        """Make the changes whose time has come. It also runs before each call, which covers a restart."""
        while self._due and self._due[0][0] <= time.time():
            _, _, table, object_id, method, arguments = heapq.heappop(self._due)
            if found := self.tables[table].get(object_id):
                getattr(self.collections[table], method)(found, **arguments)

    async def save(self) -> None:
        """Calls that finish together share one write."""
        if self._file:
            self._saving = self._saving or asyncio.create_task(self._write(self._file))
            await asyncio.shield(self._saving)

    async def _write(self, file: Path) -> None:
        await asyncio.sleep(0)
        self._saving = None
        draft = file.with_suffix(".new")
        draft.touch(mode=0o600)
        draft.write_text(json.dumps({"tables": self.tables, "due": self._due}))
        draft.replace(file)
