import contextlib

import pytest
import yaml

from stoker.resources.cloud import Clouds
from stoker.resources.outcomes import Failed, Gone, Transient
from stoker.sandbox.server import Sandbox
from stoker.schemas.settings import Settings
from tests.support.networking import make, show
from tests.support.waiting import eventually


@pytest.fixture
def running(tmp_path, monkeypatch):
    """A sandbox of the test's own, on a file that outlives it, and a client for each user."""
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))

    @contextlib.asynccontextmanager
    async def running(*users):
        sandbox = Sandbox(tmp_path / "sandbox.json")
        await sandbox.start()
        (tmp_path / "clouds.yaml").write_text(
            yaml.dump({"clouds": {user: sandbox.clouds_entry(user) for user in users}})
        )
        clients = [Clouds(Settings(database_url="postgresql://", secret_key="x" * 16, cloud=user)) for user in users]
        yield sandbox, *(client.open(None) for client in clients)
        for client in clients:
            await client.close()
        await sandbox.stop()

    return running


async def test_objects_and_unfinished_changes_survive_a_restart(running):
    async with running("demo") as (sandbox, cloud):
        sandbox.pace("networks", ready=0.2)
        network = await make(cloud, "network", name="kept")
        assert network["status"] == "BUILD"

    async with running("demo") as (sandbox, cloud):
        await eventually(lambda: sandbox.objects("networks")[network["id"]]["status"] == "ACTIVE")
        listed = await cloud.list("network", "/networks", "networks")
        assert sorted(each["name"] for each in listed) == ["kept", "private", "public"]


async def test_a_member_sees_only_its_own_project_and_is_no_administrator(running):
    async with running("demo", "alt") as (_, demo, alt):
        network = await make(demo, "network")
        with pytest.raises(Gone):
            await show(alt, "networks", network["id"])
        with pytest.raises(Failed, match="answered 403"):
            await make(demo, "network", shared=True)


async def test_a_dropped_call_can_take_effect_late(sandbox, cloud):
    fault = sandbox.drop_reply("POST", "/networks$", late=None)
    with pytest.raises(Transient):
        await make(cloud, "network", name="late-twin")
    twins = sandbox.world.collections["networks"]
    assert not twins.all(name="late-twin")
    fault.release()
    [twin] = await eventually(lambda: twins.all(name="late-twin"))
    await cloud.delete("network", f"/networks/{twin['id']}")
