"""Software configs and deployments, as one project sees them."""

from collections.abc import Awaitable, Callable

import asyncpg

from stoker.engine.store.conditions import Where
from stoker.engine.store.database import Database, queries
from stoker.engine.store.rows import clean, incarnation_of
from stoker.resources.host import Target
from stoker.schemas.software import Config, Deployment
from stoker.schemas.values import JsonMap

SQL = queries(__file__)
SEALED_IN_CONFIG = ("name", "group", "config", "inputs", "outputs", "options")
SEALED_IN_DEPLOYMENT = ("action", "status", "status_reason", "input_values", "output_values")
PLAIN_IN_DEPLOYMENT = ("id", "server_id", "config_id", "stack_id", "owner", "created_at", "updated_at")


class SoftwareStore:
    """Implements `resources.host.Software`, and adds the listings that the API needs."""

    def __init__(self, database: Database, project: str) -> None:
        self._pool, self._vault, self._project = database.pool, database.vault, project

    async def config(self, config_id: str) -> Config | None:
        row = await self._pool.fetchrow(SQL["config"], self._project, clean(config_id))
        return self._config(row) if row else None

    async def configs(self, marker: str | None, limit: int | None, everywhere: bool) -> list[tuple[str, Config]]:
        """A page of configs, oldest first, each after its project."""
        where = Where(limit)
        if not everywhere:
            where.add("project = {}", self._project)
        if marker:
            where.add("(created_at, id) > (SELECT created_at, id FROM software_configs WHERE id = {})", clean(marker))
        rows = await self._pool.fetch(SQL["configs"].format(conditions=where), *where.values)
        return [(row["project"], self._config(row)) for row in rows]

    async def add_config(self, config: Config) -> None:
        await self._pool.execute(SQL["add_config"], self._project, config.id, None, self._seal(config))

    async def remove_config(self, config_id: str) -> bool:
        try:
            await self._pool.execute(SQL["remove_config"], self._project, clean(config_id))
        except asyncpg.ForeignKeyViolationError:
            return False
        return True

    async def deployment(self, deployment_id: str) -> Deployment | None:
        row = await self._pool.fetchrow(SQL["deployment"], self._project, clean(deployment_id))
        return self._deployment(row) if row else None

    async def deployments(self, server_id: str | None) -> list[Deployment]:
        where = Where()
        where.add("project = {}", self._project)
        if server_id:
            where.add("server_id = {}", clean(server_id))
        rows = await self._pool.fetch(SQL["deployments"].format(conditions=where), *where.values)
        return [self._deployment(row) for row in rows]

    async def add_deployment(self, deployment: Deployment) -> None:
        plain = (clean(deployment.server_id), deployment.config_id, deployment.stack_id, deployment.owner)
        await self._pool.execute(SQL["add_deployment"], self._project, deployment.id, *plain, self._seal(deployment))

    async def edit_deployment(
        self, deployment_id: str, change: Callable[[Deployment], object], derived: Config | None = None
    ) -> Deployment | None:
        key = self._project, clean(deployment_id)
        async with self._pool.acquire() as connection, connection.transaction():
            if not (row := await connection.fetchrow(SQL["lock_deployment"], *key)):
                return None
            deployment = self._deployment(row)
            change(deployment)
            if derived:
                deployment.config_id = derived.id
                await connection.execute(SQL["add_config"], self._project, derived.id, row["id"], self._seal(derived))
            if deployment == self._deployment(row):
                return deployment
            [written] = await connection.fetch(
                SQL["write_deployment"], *key, deployment.config_id, self._seal(deployment)
            )
            if deployment.config_id != row["config_id"]:
                await connection.execute(SQL["remove_derived"], *key)
            return self._deployment(written)

    async def remove_deployment(self, deployment_id: str) -> None:
        async with self._pool.acquire() as connection, connection.transaction():
            await connection.execute(SQL["remove_deployment"], self._project, clean(deployment_id))
            await connection.execute(SQL["remove_derived"], self._project, clean(deployment_id))

    async def offered(self, server_id: str) -> list[JsonMap]:
        """The configs that the server's agent is to apply, in the order in which it applies them."""
        return self._in_order(await self._pool.fetch(SQL["offered"], self._project, clean(server_id)))

    async def target(self, server_id: str) -> Target | None:
        row = await self._pool.fetchrow(SQL["server"], self._project, clean(server_id))
        if not row or not (body := await self._pool.fetchval(SQL["metadata"], row["id"])):
            return None
        document = self._vault.open(body)
        in_cloud = not incarnation_of(self._vault, row).state.data.get("deployed")
        return Target(in_cloud, document.get("os-collect-config", {}))

    async def publish(self, server_id: str, send: Callable[[JsonMap], Awaitable[None]]) -> None:
        key = self._project, clean(server_id)
        async with self._pool.acquire() as connection, connection.transaction():
            server = await connection.fetchrow(SQL["server"], *key)
            if server and (body := await connection.fetchval(SQL["hold"], server["id"])):
                deployments = self._in_order(await connection.fetch(SQL["offered"], *key))
                written = incarnation_of(self._vault, server).state.metadata
                await send(written | self._vault.open(body) | {"deployments": deployments})

    def _in_order(self, rows: list[asyncpg.Record]) -> list[JsonMap]:
        return sorted((self._config(row).shown() for row in rows), key=lambda config: config["name"] or "")

    def _seal(self, record: Config | Deployment) -> bytes:
        names = SEALED_IN_CONFIG if isinstance(record, Config) else SEALED_IN_DEPLOYMENT
        return self._vault.seal({name: getattr(record, name) for name in names})

    def _config(self, row: asyncpg.Record) -> Config:
        return Config(row["id"], created_at=row["created_at"], **self._vault.open(row["body"]))

    def _deployment(self, row: asyncpg.Record) -> Deployment:
        return Deployment(**{name: row[name] for name in PLAIN_IN_DEPLOYMENT}, **self._vault.open(row["body"]))
