"""How the ids of ready tasks reach a worker: `memory.MemoryQueue` in one process, `rabbit.RabbitQueue` in a cluster."""

from stoker.engine.queue.contract import Handler, Queue

__all__ = ["Handler", "Queue"]
