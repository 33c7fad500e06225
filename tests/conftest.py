"""The fixtures that tests share. docs/contributing.md says which to use when.

Each imports its part of Stoker when it is first asked for, so that a run of pure tests starts at once.
"""

import contextlib
import os
from types import SimpleNamespace

import pytest

from tests.support.client import Client
from tests.support.waiting import PATIENCE, REAL_CLOUD

TOKEN = "the-token-of-the-tests"
SECRET_KEY = "the-secret-key-of-the-tests"
NO_BROKER = "RABBITMQ IS NOT AVAILABLE, so the queue and the cluster were not tested"
NO_BROWSER = "CHROMIUM IS NOT AVAILABLE, so the web dashboard was not tested"


def pytest_configure(config):
    config.addinivalue_line("markers", "cloud: makes objects, and can do so on a real cloud")
    for name in list(os.environ):  # a developer's own settings must not steer the tests
        if name.startswith("STOKER_") and not name.startswith("STOKER_TEST_"):
            del os.environ[name]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark what `make test-cloud` runs: the tests that look at the cloud and need no sandbox."""
    for item in items:
        if {"cloud", "names"} & set(item.fixturenames) and "sandbox" not in item.fixturenames:
            item.add_marker("cloud")


def pytest_terminal_summary(terminalreporter):
    for gap in NO_BROKER, NO_BROWSER:
        if any(gap in str(report.longrepr) for report in terminalreporter.stats.get("skipped", [])):
            terminalreporter.write_sep("!", gap, yellow=True, bold=True)


# Servers


@pytest.fixture(scope="session")
async def postgres_url(tmp_path_factory):
    from tests.support.servers import postgres_server

    async with postgres_server(tmp_path_factory.mktemp("embedded") / "postgres") as url:
        yield url


@pytest.fixture
async def database_url(postgres_url):
    """A database of this test's own, with no tables."""
    from tests.support.servers import throwaway_database

    async with throwaway_database(postgres_url) as url:
        yield url


@pytest.fixture(scope="session")
async def vhost_url(tmp_path_factory):
    from tests.chaos.broker import PrivateBroker, is_installed
    from tests.support.servers import NoBroker, rabbit_server, throwaway_vhost

    async with contextlib.AsyncExitStack() as parts:
        try:
            url = await parts.enter_async_context(throwaway_vhost(*parts.enter_context(rabbit_server())))
        except NoBroker as error:  # as for anybody but root, whom the system's rabbitmqctl refuses
            if os.environ.get("STOKER_TEST_AMQP_URL") or not is_installed():
                (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{NO_BROKER}: {error}")
            broker = parts.enter_context(PrivateBroker(tmp_path_factory.mktemp("private") / "rabbitmq"))
            await broker.start()
            url = broker.url
        yield url


@pytest.fixture
async def amqp_url(vhost_url):
    """A virtual host with no queues."""
    import aio_pika

    from stoker.engine.queue.contract import DEAD_LETTERS, Lane, queue_name

    async with await aio_pika.connect(vhost_url) as connection:
        channel = await connection.channel()
        for name in DEAD_LETTERS, *map(queue_name, Lane):
            await channel.queue_delete(name)
    return vhost_url


@pytest.fixture(scope="session")
async def http():
    import aiohttp

    async with aiohttp.ClientSession() as session:
        yield session


# The cloud


@pytest.fixture(scope="session")
async def shared_sandbox(tmp_path_factory):
    """None on a real cloud."""
    if REAL_CLOUD:
        yield None
        return
    from stoker.cli.simulated import clouds_yaml, running_sandbox

    async with running_sandbox() as sandbox:
        file = tmp_path_factory.mktemp("cloud") / "clouds.yaml"
        file.write_text(clouds_yaml(sandbox))
        os.environ["OS_CLIENT_CONFIG_FILE"] = str(file)
        yield sandbox


@pytest.fixture(scope="session")
def cloud_name(shared_sandbox):
    """The entry of clouds.yaml in which objects are made."""
    return REAL_CLOUD or "sandbox"


@pytest.fixture
def sandbox(shared_sandbox):
    """The simulated cloud, with no faults and an empty call log. A test that asks for it never runs on a real one."""
    if not shared_sandbox:
        pytest.skip("needs the sandbox")
    shared_sandbox.reset()
    yield shared_sandbox
    shared_sandbox.reset()


@pytest.fixture(scope="session")
async def clouds(cloud_name):
    from stoker.resources.cloud import Clouds
    from stoker.schemas.settings import Settings

    clouds = Clouds(Settings(database_url="postgresql://", secret_key=SECRET_KEY, cloud=cloud_name))
    yield clouds
    await clouds.close()


@pytest.fixture
def cloud(clouds):
    """A client of the cloud on the stacks' account, to see what really exists."""
    return clouds.open(None)


@pytest.fixture(scope="session")
def names():
    """What the cloud is expected to hold already. STOKER_TEST_IMAGE and so on override them."""
    usual = {
        "image": "cirros",
        "flavor": "m1.tiny",
        "larger_flavor": "m1.small",
        "external_network": "public",
        "network": "private",
        "subnet": "private-subnet",
    }
    return SimpleNamespace(**{key: os.environ.get(f"STOKER_TEST_{key.upper()}", name) for key, name in usual.items()})


# Stoker


@pytest.fixture(scope="session")
def usual_settings(cloud_name):
    return {"secret_key": SECRET_KEY, "token": TOKEN, "metrics_token": "the-token-of-the-scraper", "cloud": cloud_name}


@pytest.fixture(scope="session")
def launch(postgres_url, usual_settings):
    """Runs a Stoker in this process, on a database of its own unless `database_url` is given."""
    from stoker.cli.trial.rig import running_stoker
    from stoker.schemas.settings import Settings
    from tests.support.servers import throwaway_database

    @contextlib.asynccontextmanager
    async def launch(workers=1, database_url=None, **settings):
        database = contextlib.nullcontext(database_url) if database_url else throwaway_database(postgres_url)
        async with (
            database as url,
            running_stoker(Settings(database_url=url, **{**usual_settings, **settings}), workers) as running,
        ):
            yield running

    return launch


@pytest.fixture(scope="session")
async def shared_stoker(launch):
    async with launch() as running:
        yield running


@pytest.fixture
async def stoker(shared_stoker, shared_sandbox, http):
    """A client of the API and worker that all tests share, in a new project."""
    url, engine = shared_stoker
    client = Client(http, url, TOKEN, engine=engine)
    yield client
    if shared_sandbox:
        shared_sandbox.reset()
    await client.clear_away(PATIENCE if REAL_CLOUD else 1)


@pytest.fixture
async def start_stoker(launch, cloud_name, http):
    """`await start_stoker(lease_seconds=1)` gives a client of a further Stoker, with those settings.

    With `auth="keystone"` the client holds a token of the cloud's account. `workers=0` leaves every task undone.
    """
    from tests.support.service import log_in

    async with contextlib.AsyncExitStack() as started:

        async def start(workers=1, **settings):
            url, engine = await started.enter_async_context(launch(workers, **settings))
            keystone = settings.get("auth") == "keystone"
            token, project = await log_in(cloud_name) if keystone else (settings.get("token", TOKEN), None)
            client = Client(http, url, token, project, engine)
            if workers:
                started.push_async_callback(client.clear_away, PATIENCE if REAL_CLOUD else 1)
            return client

        yield start


@pytest.fixture
def processes(tmp_path):
    from tests.support.processes import Processes

    with Processes(tmp_path) as processes:
        yield processes
    for process in processes.started:  # shown if the test fails
        print(f"--- process {process.pid}\n{process.output[-4000:]}")


@pytest.fixture
async def cluster(amqp_url, database_url, usual_settings, processes, http):
    """Real processes on RabbitMQ, with short leases. `await cluster.start(workers=2)`, then use `cluster.client`."""
    from stoker.engine.store.migrate import upgrade
    from tests.support.processes import Cluster

    await upgrade(database_url)
    servers = {"database_url": database_url, "amqp_url": amqp_url}
    cluster = Cluster(processes, {**usual_settings, **servers, "lease_seconds": 2, "sweep_seconds": 0.25})
    cluster.client = Client(http, cluster.url, TOKEN)
    yield cluster
    if cluster.workers and cluster.api and cluster.api.alive:
        await cluster.client.clear_away(PATIENCE if REAL_CLOUD else 1)
