"""Waits on the cloud, which a worker watches without running their tasks."""

import pytest
from yarl import URL

from stoker.sandbox.cinder.volumes import Volumes
from tests.support.compute import resource, unique
from tests.support.crew import QUICK, Crew
from tests.support.proxy import Proxy
from tests.support.servers import execute
from tests.support.stories import hot
from tests.support.waiting import eventually


@pytest.fixture
def slow_volumes(sandbox):
    """Makes a stack of volumes that stay `creating`, and gives it once they are being watched."""
    sandbox.pace("volumes", ready=600)

    async def make(stoker, count=1):
        name = unique("slow")
        volumes = {f"v{index}": resource("Cinder::Volume", name=name, size=1) for index in range(count)}
        stack = await stoker.create(hot({"size": ["v0", "size"]}, **volumes), expect=None)
        put_off = "SELECT count(*) = $2 FROM tasks WHERE stack_id = $1 AND cause = 'cloud' AND due_at > now() + '3 s'"
        await eventually(lambda: stoker.engine.database.pool.fetchval(put_off, stack.id, count), "the watches")
        return stack, [each for each in sandbox.objects("volumes").values() if each["name"] == name]

    return make


async def test_each_of_many_ends_as_the_cloud_leaves_it(stoker, sandbox, slow_volumes, monkeypatch):
    monkeypatch.setattr(sandbox.world.of(Volumes), "page_size", 2)
    stack, volumes = await slow_volumes(stoker, 7)
    broken, lost = await stack.physical_id("v1"), await stack.physical_id("v2")

    for volume in volumes:
        volume["status"] = "error" if volume["id"] == broken else "available"
    del sandbox.objects("volumes")[lost]

    await stack.wait("CREATE_FAILED")
    for index in range(7):
        await stack.wait_resource(f"v{index}", "CREATE_FAILED" if index in (1, 2) else "CREATE_COMPLETE")
    assert "went to status error" in (await stack.resource("v1"))["resource_status_reason"]
    await stack.delete()


async def test_a_change_that_is_not_the_awaited_one_completes_nothing(stoker, sandbox, slow_volumes):
    stack, (volume,) = await slow_volumes(stoker)

    volume["status"] = "downloading"
    await sandbox.delay("GET", "/volumes/", 0.3).reached.wait()
    refused = sandbox.fail("GET", "/volumes/", 503, times=4)
    await eventually(lambda: refused.hits == 4)
    assert await stack.status() == "CREATE_IN_PROGRESS"
    volume.update(status="available", size=3)

    await stack.wait("CREATE_COMPLETE")
    assert await stack.outputs() == {"size": "3"}
    await stack.delete()


async def test_a_watch_that_dies_with_its_worker_is_taken_up_long_before_it_is_due(start_stoker, sandbox, slow_volumes):
    stoker = await start_stoker(workers=0, **QUICK)
    async with Crew(stoker.engine, sandbox).at_work() as crew:
        stack, (volume,) = await slow_volumes(stoker)
        await stoker.engine.database.pool.execute("UPDATE tasks SET due_at = now() + '1 h' WHERE cause = 'cloud'")

        crew.die()
        volume["status"] = "available"

        await stack.wait("CREATE_COMPLETE")
        await stack.delete()


async def test_a_wait_whose_commit_got_no_reply_is_not_left_unwatched(start_stoker, database_url, slow_volumes):
    async with Proxy(URL(database_url).update_query(sslmode="disable")) as database:
        stack, (volume,) = await slow_volumes(await start_stoker(database_url=database.url))
        swallowed = database.swallow_reply_to(b"\0\0\0\5cloud")  # a wait's cause, after its length
        volume["status"] = "downloading"
        await swallowed.wait()
        assert await execute(database_url, "UPDATE tasks SET due_at = now() + '1 h' WHERE cause = 'cloud' RETURNING id")

        database.cut()
        await database.mend()
        volume["status"] = "available"

        await stack.wait("CREATE_COMPLETE", seconds=20)
        await stack.delete()
