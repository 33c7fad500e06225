"""What the sandbox held at one moment, to count what has come since, or to go back to."""

import json

from stoker.sandbox.world import World
from stoker.schemas.values import JsonMap

# They hold no objects, but logins, a log, and what every project has from its first use of a service.
UNCOUNTED = frozenset({"tokens", "trusts", "senlin_actions", "accounts"})


class Census:
    def __init__(self, world: World) -> None:
        self._world = world
        self._then = json.loads(json.dumps(self._tables()))

    def added(self) -> dict[str, int]:
        """How many new objects each table has, where it has any."""
        new = {name: table.keys() - self._then.get(name, ()) for name, table in self._tables().items()}
        return {name: len(ids) for name, ids in new.items() if ids}

    def go_back(self) -> None:
        """Undo every change, as if another user had. The census is spent by that."""
        for name, table in self._tables().items():
            table.clear()
            table.update(self._then.get(name, {}))

    def _tables(self) -> dict[str, dict[str, JsonMap]]:
        self._world.settle()
        return {name: table for name, table in self._world.tables.items() if name not in UNCOUNTED}
