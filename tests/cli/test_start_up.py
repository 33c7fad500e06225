"""A command that cannot start says why in one line, which holds no secret."""

import json
import socket
import sys

import pytest

from stoker.cli.postgres import free_port
from stoker.cli.process import CannotStart, load_settings
from stoker.engine.queue.rabbit import RabbitQueue
from stoker.engine.store.migrate import upgrade
from stoker.schemas.errors import Unavailable
from tests.support.client import Client
from tests.support.processes import BIN, run, variables
from tests.support.stories import net, template

PASSWORD = "hunter2"
SETTINGS = {"secret_key": "k" * 32, "token": "t" * 16, "database_url": "postgresql://", "amqp_url": "amqp://127.0.0.1"}


async def complaint(*arguments, **settings):
    outcome = await run("stoker", *arguments, env=variables({**SETTINGS, **settings}))
    assert (outcome.returncode, outcome.stdout, outcome.stderr.count("\n")) == (1, "", 1), outcome.stderr
    assert PASSWORD not in outcome.stderr
    return outcome.stderr


def nowhere(scheme):
    return f"{scheme}://stoker:{PASSWORD}@127.0.0.1:{free_port()}/stoker"


async def test_help_loads_nothing_heavy():
    outcome = await run(sys.executable, "-X", "importtime", BIN / "stoker", "--help")
    imported = {line.rpartition("|")[2].strip() for line in outcome.stderr.splitlines()}
    assert "worker" in outcome.stdout
    assert "typer" in imported
    assert not imported & {"asyncio", "pydantic", "rich", "stoker.engine"}


def test_every_bad_setting_is_named_and_no_value_is_repeated(monkeypatch):
    monkeypatch.setenv("STOKER_SECRET_KEY", PASSWORD)
    monkeypatch.setenv("STOKER_WORKER_SLOTS", "many")
    with pytest.raises(CannotStart, match=r"STOKER_DATABASE_URL is not set; STOKER_SECRET_KEY: .*16.*_SLOTS") as error:
        load_settings()
    assert PASSWORD not in str(error.value)


@pytest.mark.parametrize("url", [PASSWORD, f"amqp://me:{PASSWORD}/x@127.0.0.1", f"amqp://127.0.0.1:1/{PASSWORD}@x"])
def test_a_malformed_broker_url_is_not_repeated(url):
    with pytest.raises(Unavailable, match="STOKER_AMQP_URL must look like") as error:
        RabbitQueue(url)
    assert PASSWORD not in str(error.value)


async def test_the_api_never_runs_without_authentication():
    assert "STOKER_TOKEN is not set" in await complaint("api", "--port", 0, token=None)


async def test_the_api_never_runs_behind_a_token_that_could_be_guessed():
    said = await complaint("api", "--port", 0, token=PASSWORD, metrics_token=PASSWORD)
    assert "STOKER_TOKEN: it must have at least 16 characters; STOKER_METRICS_TOKEN: it must" in said


async def test_a_port_that_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: Address already in use" in await complaint("api", "--port", port)


async def test_an_unreachable_database():
    assert "STOKER_DATABASE_URL" in await complaint("worker", database_url=nowhere("postgresql"))


async def test_a_database_without_tables_asks_for_the_upgrade_that_makes_them(database_url):
    assert "stoker db upgrade" in await complaint("worker", database_url=database_url)
    outcome = await run("stoker", "db", "upgrade", env=variables({"database_url": database_url}))
    assert (outcome.returncode, outcome.stdout.split()[0]) == (0, "Applied")
    assert await upgrade(database_url) == []


async def test_an_unreachable_broker(database_url):
    await upgrade(database_url)
    assert "RabbitMQ at amqp://127.0.0.1" in await complaint(
        "worker", database_url=database_url, amqp_url=nowhere("amqp")
    )


async def test_a_cloud_that_clouds_yaml_does_not_have(database_url, tmp_path):
    assert "atlantis" in await complaint(
        "up", "--port", 0, "--data-dir", tmp_path, "--cloud", "atlantis", database_url=database_url, amqp_url=None
    )


async def test_a_folder_whose_stacks_are_on_another_cloud(tmp_path):
    (tmp_path / "cloud").write_text("production")
    assert "stacks of the cloud 'production'" in await complaint("up", "--port", 0, "--data-dir", tmp_path)
    (tmp_path / "cloud").write_text("sandbox")  # an entry of clouds.yaml, and not the simulated cloud
    assert "stacks of the cloud 'sandbox'" in await complaint("up", "--port", 0, "--data-dir", tmp_path)


async def test_an_entry_that_now_leads_to_another_project(sandbox, database_url, tmp_path, processes, http):
    up = "up", "--port", 0, "--data-dir", tmp_path / "data", "--cloud", "openstack"
    settings = {"database_url": database_url, "amqp_url": None}

    def account(name, password):
        entry = sandbox.clouds_entry()
        entry["auth"] |= {"username": name, "project_name": name, "password": password}
        (tmp_path / "clouds.yaml").write_text(json.dumps({"clouds": {"openstack": entry}}))
        return {"OS_CLIENT_CONFIG_FILE": str(tmp_path / "clouds.yaml")} | variables(SETTINGS | settings)

    first = await processes.start(*up, env=account("demo", "demo")).said("export OS_TOKEN")
    await Client(http, (tmp_path / "data/url").read_text(), SETTINGS["token"]).create(template(net=net()))
    assert await first.stop() == 0
    for name, password, cause in ("alt", "alt", "holds stacks of the project"), ("demo", PASSWORD, "cannot log in"):
        outcome = await run("stoker", *up, env=account(name, password))
        assert (outcome.returncode, outcome.stderr.count("\n")) == (1, 1)
        assert cause in outcome.stderr
