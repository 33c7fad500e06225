"""Whether work is flowing: the tasks, the broker and the workers, and what is wrong with them."""

from collections.abc import Iterator
from dataclasses import dataclass

from stoker.engine.context import Engine
from stoker.engine.queue.contract import DEAD_LETTERS, Depth
from stoker.engine.store import backlog, housekeeping
from stoker.engine.store.backlog import OVERDUE_SECONDS, Backlog
from stoker.engine.store.housekeeping import Presence


@dataclass(frozen=True, slots=True)
class FleetStatus:
    tasks: Backlog
    queues: list[Depth] | None  # None: the broker does not answer
    workers: list[Presence]

    @property
    def dead_letters(self) -> int:
        return sum(queue.messages for queue in self.queues or () if queue.name == DEAD_LETTERS)

    def problems(self) -> Iterator[str]:
        """The gravest first."""
        if not any(worker.up for worker in self.workers):
            yield "No worker is alive, so no stack can make progress. Start one with `stoker worker`."
        elif self.tasks.overdue:
            yield f"Tasks that have been ready for over {OVERDUE_SECONDS} s: {self.tasks.overdue}. Add workers."
        if self.queues is None:
            yield "RabbitMQ does not answer. Work goes on from the database, more slowly."
        if self.dead_letters:
            yield f"Dead letters: {self.dead_letters}. Their tasks still run. See `stoker dead-letters list`."


async def read_status(engine: Engine) -> FleetStatus:
    database = engine.database
    return FleetStatus(await backlog.count(database), await engine.queue.depths(), await housekeeping.workers(database))
