"""`stoker up`, with its embedded Postgres and its own sandbox."""

import stat
import subprocess
import sys

import pytest

from stoker.cli.postgres import EmbeddedPostgres
from tests.support.client import Client
from tests.support.processes import IDLE_MIB, run
from tests.support.templates import NETWORK_FILE, network


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "home").mkdir(mode=0o700)
    yield tmp_path / "home/my stoker"
    EmbeddedPostgres(tmp_path / "home/my stoker/postgres").stop()  # it outlives a Stoker that is killed


@pytest.fixture
def up(folder, processes, http):
    """Starts it, pastes its greeting into a shell, and makes a client of what the shell then holds."""

    async def up():
        process = await processes.start(
            "up", "--port", 0, "--data-dir", folder, env={"STOKER_LEASE_SECONDS": "2"}
        ).said("export OS_TOKEN")
        greeting = "\n".join(line for line in process.output.splitlines() if not line.startswith("{"))
        script = f"{greeting}\necho $OS_ENDPOINT $OS_TOKEN $OS_AUTH_URL"
        shell = await run("/bin/sh", "-ec", script, env={"OS_AUTH_URL": "of-an-earlier-login"})
        endpoint, token = shell.stdout.split()
        url, _, project = endpoint.partition("/v1/")
        return process, Client(http, url, token, project)

    return up


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


async def test_stacks_and_their_objects_survive_a_restart_and_a_kill(up, folder):
    process, client = await up()
    first_token, template = client.token, network("kept")
    template["outputs"] = {"address": {"value": {"get_attr": ["port0", "fixed_ips", 0, "ip_address"]}}}
    stack = await client.create(template)
    outputs = await stack.outputs()
    assert process.resident_mib() < IDLE_MIB

    second = await run("stoker", "up", "--port", 0, "--data-dir", folder)
    assert "another `stoker up` is using" in second.stderr
    assert await process.stop() == 0
    assert not (folder / "postgres/data/postmaster.pid").exists()

    process, stack.client = await up()
    slow = {"type": "OS::Heat::TestResource", "properties": {"wait_secs": 1, "action_wait_secs": {"delete": 0}}}
    await stack.update({**template, **network("kept", slow=slow)}, expect=None)
    await stack.wait_resource("slow", "CREATE_IN_PROGRESS")
    process.kill()

    process, stack.client = await up()
    await stack.wait("UPDATE_COMPLETE")
    assert await stack.outputs() == outputs
    await stack.act("check")  # which looks at each object in the cloud
    await stack.delete()
    assert await process.stop() == 0

    assert stack.client.token == first_token
    assert first_token not in process.output
    assert (mode(folder.parent), mode(folder), mode(folder / "postgres")) == (0o700, 0o700, 0o700)
    assert {mode(folder / name) for name in ("token", "secret_key", "sandbox-clouds.yaml")} == {0o600}


async def test_the_sandbox_alone_prints_an_entry_with_which_one_can_log_in(processes, tmp_path):
    process = await processes.start("sandbox", "--port", 0).said("region_name")
    (tmp_path / "clouds.yaml").write_text(process.output)
    listing = await run(
        *("openstack", "--os-cloud", "sandbox", "network", "list"),
        env={"OS_CLIENT_CONFIG_FILE": str(tmp_path / "clouds.yaml")},
    )
    assert "public" in listing.stdout, listing.stderr
    assert await process.stop() == 0


def test_the_demo_tells_its_story():
    demo = subprocess.run([sys.executable, NETWORK_FILE.with_name("demo.py")], capture_output=True, text=True)
    assert (demo.returncode, demo.stderr) == (0, "")
    assert [line.split()[0] for line in demo.stdout.splitlines() if "In the cloud" in line] == [
        "CREATE_COMPLETE",
        "UPDATE_FAILED",
        "DELETE_COMPLETE",
    ]
