"""Where tests find Postgres and RabbitMQ: named by variables, else in containers, else on this machine."""

import asyncio
import contextlib
import functools
import os
import shlex
import shutil
import subprocess
import uuid

import asyncpg
from yarl import URL

from stoker.cli.postgres import EmbeddedPostgres

LOCAL_POSTGRES = "postgresql://127.0.0.1/postgres"
LOCAL_RABBIT = "amqp://guest:guest@127.0.0.1/"


class NoBroker(Exception):
    pass


def throwaway_name():
    return f"stoker_test_{uuid.uuid4().hex[:12]}"


def under(url, name):
    return str(URL(url).with_path(f"/{name}", keep_query=True))


@functools.cache
def docker_runs():
    return bool(shutil.which("docker")) and not subprocess.run(["docker", "version"], capture_output=True).returncode


async def execute(url, statement):
    connection = await asyncpg.connect(url, timeout=20)
    try:
        return await connection.fetchval(statement)
    finally:
        await connection.close()


@contextlib.asynccontextmanager
async def postgres_server(folder):
    """The URL of a server on which databases may be made."""
    if url := os.environ.get("STOKER_TEST_DATABASE_URL"):
        yield url
    elif docker_runs():
        from testcontainers.community.postgres import PostgresContainer

        with PostgresContainer("postgres:16", driver=None) as container:
            yield container.get_connection_url()
    elif await _may_make_databases(LOCAL_POSTGRES):
        yield LOCAL_POSTGRES
    else:
        with EmbeddedPostgres(folder) as embedded:
            yield embedded.url


async def _may_make_databases(url):
    with contextlib.suppress(Exception):  # whatever the trouble, the embedded server will do
        return await execute(url, "SELECT rolcreatedb OR rolsuper FROM pg_roles WHERE rolname = current_user")


@contextlib.asynccontextmanager
async def throwaway_database(server_url):
    name = throwaway_name()
    await execute(server_url, f"CREATE DATABASE {name} TEMPLATE template0 ENCODING 'UTF8'")
    try:
        yield under(server_url, name)
    finally:
        await execute(server_url, f"DROP DATABASE {name} WITH (FORCE)")


@contextlib.contextmanager
def rabbit_server():
    """The URL of a broker, and the command that reaches its rabbitmqctl: AMQP itself cannot make a virtual host."""
    url = os.environ.get("STOKER_TEST_AMQP_URL")
    if url or not docker_runs():
        yield url or LOCAL_RABBIT, shlex.split(os.environ.get("STOKER_TEST_RABBITMQCTL", "rabbitmqctl"))
        return
    from testcontainers.core.container import DockerContainer
    from testcontainers.core.wait_strategies import LogMessageWaitStrategy

    started = LogMessageWaitStrategy("Server startup complete")
    with DockerContainer("rabbitmq:4").with_exposed_ports(5672).waiting_for(started) as container:
        address = f"{container.get_container_host_ip()}:{container.get_exposed_port(5672)}"
        yield f"amqp://guest:guest@{address}/", ["docker", "exec", container.get_wrapped_container().id, "rabbitmqctl"]


@contextlib.asynccontextmanager
async def throwaway_vhost(server_url, control):
    async def rabbitmqctl(*arguments):
        try:
            await asyncio.to_thread(subprocess.run, [*control, *arguments], capture_output=True, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise NoBroker(error) from None

    name = throwaway_name()
    await rabbitmqctl("add_vhost", name)
    try:
        await rabbitmqctl("set_permissions", "-p", name, URL(server_url).user or "guest", ".*", ".*", ".*")
        yield under(server_url, name)
    finally:
        await rabbitmqctl("delete_vhost", name)
