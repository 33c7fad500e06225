"""The state of the whole cluster, for Prometheus. `metrics` has what one process counts."""

from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from stoker.engine.reporting.status import FleetStatus
from stoker.engine.store.backlog import OVERDUE_SECONDS


@dataclass
class Gauges(Collector):
    status: FleetStatus | None  # None: the database does not answer

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield GaugeMetricFamily("stoker_database_up", "Whether Postgres answers.", self.status is not None)
        if self.status is None:
            return
        tasks, queues, alive = self.status.tasks, self.status.queues, [it for it in self.status.workers if it.up]
        for name, meaning, value in (
            ("tasks_ready", "Tasks that lack only a worker.", tasks.ready),
            ("tasks_overdue", f"Tasks that have been ready for over {OVERDUE_SECONDS} s.", tasks.overdue),
            ("tasks_running", "Tasks that a worker holds.", tasks.running),
            ("tasks_waiting", "Tasks that wait for the cloud, a timer, a signal or a nested stack.", tasks.waiting),
            ("tasks_blocked", "Tasks behind other tasks.", tasks.blocked),
            ("oldest_ready_seconds", "For how long the oldest ready task has been ready.", tasks.oldest_seconds),
            ("workers", "Workers whose heartbeat is recent.", len(alive)),
            ("worker_slots", "Steps that those workers can run at once.", sum(worker.slots for worker in alive)),
            ("broker_up", "Whether the broker answers.", queues is not None),
        ):
            yield GaugeMetricFamily(f"stoker_{name}", meaning, value)
        messages = GaugeMetricFamily("stoker_queue_messages", "Messages not yet delivered.", labels=["queue"])
        consumers = GaugeMetricFamily("stoker_queue_consumers", "Consumers of a queue.", labels=["queue"])
        for queue in queues or ():
            messages.add_metric([queue.name], queue.messages)
            consumers.add_metric([queue.name], queue.consumers)
        yield from (messages, consumers)
