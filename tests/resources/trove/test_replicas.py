import pytest

from stoker.resources.trove import replicas
from stoker.sandbox.trove import Instances
from tests.support.optional import drifted, writer
from tests.support.stories import ref
from tests.support.waiting import eventually

template = writer("Trove")
SOURCE = "Instance", {"flavor": "m1.tiny", "size": 2}


def copies(source, **properties):
    given = {"flavor": "m1.tiny", "size": 3, "replica_of": source, "replica_count": 3}
    return "Instance", given | properties


def followers(sandbox, source):
    found = [
        each for each in sandbox.objects("database_instances").values() if each.get("replica_of") == {"id": source}
    ]
    return sorted(found, key=lambda each: each["name"])


@pytest.fixture
async def source(stoker):
    return await (await stoker.create(template(db=SOURCE))).physical_id("db")


async def test_all_replicas_are_named_resized_watched_and_deleted_before_their_source(stoker, sandbox):
    stack = await stoker.create(template(db=SOURCE, copy=copies(ref("db"), name="copy")))
    source = await stack.physical_id("db")
    made = followers(sandbox, source)
    assert [(each["name"], each["volume"]["size"]) for each in made] == [("copy-1", 3), ("copy-2", 3), ("copy-3", 3)]
    assert await stack.physical_id("copy") == made[-1]["id"]

    await stack.update(template(db=SOURCE, copy=copies(ref("db"), name="read", size=4)))
    assert await drifted(stack) == set()
    made[0]["name"] = "meddled with"
    assert await drifted(stack) == {"copy"}
    assert [(each["name"], each["volume"]["size"]) for each in made] == [("read-1", 4), ("read-2", 4), ("read-3", 4)]

    made[1].update(status="ERROR", fault={"message": "out of step"})
    await stack.act("check", expect="CHECK_FAILED")
    assert "out of step" in await stack.reason()
    sandbox.pace("database_instances", gone=0.05)
    await stack.delete()
    assert not followers(sandbox, source) and source not in sandbox.objects("database_instances")


async def test_replicas_of_which_one_is_gone_are_made_anew(stoker, sandbox, cloud, source):
    stack = await stoker.create(template(copy=copies(source)))
    before = {each["id"] for each in followers(sandbox, source)}
    await cloud.delete("database", f"/instances/{followers(sandbox, source)[0]['id']}")
    assert await drifted(stack) == {"copy"}
    after = {each["id"] for each in followers(sandbox, source)}
    assert len(after) == 3 and not after & before


@pytest.mark.parametrize("properties", [{}, {"name": "copy"}])
async def test_after_a_lost_reply_all_are_found_and_only_late_twins_removed(
    start_stoker, sandbox, cloud, source, properties
):
    stoker = await start_stoker(twin_seconds=0.5, sweep_seconds=0.05)
    sandbox.drop_reply("POST", "/database/.*instances$")
    stack = await stoker.create(template(copy=copies(source, **properties)), expect=None)
    await eventually(lambda: stack.physical_id("copy"))
    ours = {each["id"] for each in followers(sandbox, source)}
    request = sandbox.calls_to("POST", "/database/.*instances$")[-1].body["instance"]
    await cloud.post("database", "/instances", {"instance": request | {"replica_count": 3}})
    await stack.wait("CREATE_COMPLETE")
    await eventually(lambda: len(followers(sandbox, source)) <= 3)
    assert {each["id"] for each in followers(sandbox, source)} == ours and len(ours) == 3
    await stack.delete()
    assert not followers(sandbox, source)


async def test_too_few_replicas_fail_the_create_and_are_still_deleted(stoker, sandbox, source, monkeypatch):
    create = Instances.create
    monkeypatch.setattr(Instances, "create", lambda self, who, fields: create(self, who, fields | {"replica_count": 2}))
    monkeypatch.setattr(replicas, "STORING_SECONDS", 0.1)
    sandbox.drop_reply("POST", "/database/.*instances$")
    stack = await stoker.create(template(copy=copies(source)), expect="CREATE_FAILED")
    assert "only 2 of 3" in await stack.reason()
    await stack.delete()
    assert not followers(sandbox, source)
