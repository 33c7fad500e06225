"""What can go wrong. Each fault puts things back before it returns."""

import asyncio

from yarl import URL


class Faults:
    def __init__(self, cluster, broker, postgres, sandbox, chance):
        self._cluster, self._broker, self._postgres, self._sandbox = cluster, broker, postgres, sandbox
        self._chance = chance

    def all(self):
        """In a random order. The slow restarts of servers come less often than the rest."""
        quick = [self.kill_a_worker, self.freeze_a_worker, self.lose_a_reply_of_the_cloud, self.purge_the_queues]
        quick.append(self.let_creates_land_late)
        rare = [self.kill_every_worker, self.drain_a_worker, self.kill_the_api, self.freeze_the_api]
        faults = 3 * quick + rare + [self.kill_rabbitmq, self.crash_postgres]
        return self._chance.sample(faults, len(faults))

    async def kill_a_worker(self):
        self._any_worker().kill()
        await self._cluster.start_worker()

    async def kill_every_worker(self):
        count = len(self._cluster.workers)
        self._cluster.kill_workers()
        await asyncio.gather(*(self._cluster.start_worker() for _ in range(count)))

    async def drain_a_worker(self):
        assert await self._any_worker().stop() == 0, "a worker did not drain cleanly"
        await self._cluster.start_worker()

    async def freeze_a_worker(self):
        await self._freeze(self._any_worker())

    async def kill_the_api(self):
        self._cluster.api.kill()
        await self._cluster.start_api()

    async def freeze_the_api(self):
        await self._freeze(self._cluster.api)

    async def purge_the_queues(self):
        await self._broker.purge()

    async def kill_rabbitmq(self):
        self._broker.kill()
        await self._broker.start()

    async def crash_postgres(self):
        await asyncio.to_thread(self._postgres.stop, "immediate")
        await asyncio.to_thread(self._postgres.start, URL(self._postgres.url).port)

    async def lose_a_reply_of_the_cloud(self):
        self._sandbox.drop_reply(self._chance.choice(["POST", "DELETE"]), "^/network/", times=3)

    async def let_creates_land_late(self):
        """They get no answer and are sent again, and then the first ones take effect after all."""
        self._sandbox.drop_reply("POST", "^/network/", times=5, late=self._chance.uniform(0.2, 3))

    def _any_worker(self):
        return self._chance.choice(self._cluster.workers)

    async def _freeze(self, process):
        process.freeze()
        await asyncio.sleep(self._cluster.settings["lease_seconds"] * self._chance.uniform(1.1, 1.5))
        process.thaw()
