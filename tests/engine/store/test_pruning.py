"""Housekeeping: what has served goes, and nothing else."""

import asyncio
import uuid
from datetime import timedelta

import asyncpg
import pytest

from stoker.engine.store import pruning
from stoker.engine.store.documents import Documents
from tests.api.documents import template, value
from tests.support.stories import story
from tests.support.waiting import eventually

AT_ONCE = timedelta()
WORD = {"word": {"type": "string"}}
BLOCKED = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"


@pytest.fixture
async def stoker(start_stoker):
    return await start_stoker(keep_deleted_days=0, keep_events=1, keep_revisions=1)


def nested(word):
    """Each word gives new files and templates, and a new nested stack in place of the last."""
    inner = template({"it": value(word)}, outputs={"word": {"value": {"get_attr": ["it", "value"]}}})
    outer = template(
        {"kept": {"type": "inner.yaml"}, word: {"type": "inner.yaml"}},
        outputs={"word": {"value": {"get_attr": ["kept", "word"]}}},
    )
    return {"template": outer, "files": {"inner.yaml": inner}}


async def prune(stoker):
    for _ in range(6):  # for each level of documents, one pass to notice it and one to delete it
        await pruning.prune(stoker.engine.database, stoker.engine.settings, AT_ONCE)


async def rows(stoker):
    pool = stoker.engine.database.pool
    tables = [name for (name,) in await pool.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
    return {table: await pool.fetchval(f"SELECT count(*) FROM {table}") for table in tables}


async def read_afresh(stoker, revision):
    return await Documents(stoker.engine.database).goal(revision)


async def test_every_table_levels_off_and_a_deleted_stack_leaves_nothing(stoker, monkeypatch):
    monkeypatch.setattr(pruning, "ROWS_AT_ONCE", 7)
    monkeypatch.setattr(pruning, "STACKS_AT_ONCE", 2)
    await eventually(lambda: stoker.engine.database.pool.fetchval("SELECT count(*) FROM workers"))
    empty, sizes = await rows(stoker), []
    stack = await stoker.create(**nested("first"))
    for lap in "ab":
        for number in range(4):
            await stack.update(**nested(f"{lap}{number}"))
        await prune(stoker)
        sizes.append(await rows(stoker))

    assert sizes[0] == sizes[1]
    assert (await stack.events(sort_dir="asc"))[-1]["resource_status"] == "UPDATE_COMPLETE"
    await stack.delete()
    await prune(stoker)
    assert await rows(stoker) == empty


async def test_what_is_recent_stays(start_stoker):
    stoker = await start_stoker(keep_events=1)
    stack, gone = await stoker.create(template()), await (await stoker.create(template())).delete()
    await stack.patch()

    await pruning.prune(stoker.engine.database, stoker.engine.settings)

    assert len(await stack.events()) == 4
    assert await gone.status() == "DELETE_COMPLETE"


async def test_the_way_back_a_snapshot_and_a_retained_child_survive(stoker):
    stack = await stoker.create(**nested("first"))
    snapshot = await stoker.ok("POST", f"{stack.path}/snapshots", json={})
    await stack.wait("SNAPSHOT_COMPLETE")
    await stack.update(**nested("second"))
    failing = {"type": "OS::Heat::TestResource", "properties": {"fail": True}}
    await stack.update(template({"bad": failing}), expect="UPDATE_FAILED")
    retaining = template({"kept": {"type": "inner.yaml", "deletion_policy": "Retain"}})
    parent = await stoker.create(retaining, files=nested("retained")["files"])
    child = await parent.child("kept")
    await parent.delete()

    await prune(stoker)

    named = "SELECT unnest(ARRAY[revision, good_revision]) FROM stacks UNION SELECT revision FROM snapshots"
    for (revision,) in await stoker.engine.database.pool.fetch(named):
        assert (await read_afresh(stoker, revision)).template.data
    await stoker.ok("POST", f"{stack.path}/snapshots/{snapshot['id']}/restore")
    assert await (await stack.wait("RESTORE_COMPLETE")).outputs() == {"word": "first"}
    await child.delete()


async def test_a_stack_that_is_taken_over_again_as_the_pruner_comes_for_it_keeps_everything(start_stoker):
    stoker = await start_stoker(abandon_and_adopt=True)
    database, healthy = stoker.engine.database, {"action": "CREATE", "status": "COMPLETE"}
    export = {"name": "app", "id": str(uuid.uuid4()), "project_id": stoker.project, "template": template(), **healthy}
    await stoker.ok("POST", "/takeovers", json={"export": export})
    stack = await (await stoker.stack("app")).wait("ADOPT_COMPLETE")
    await stoker.ok("DELETE", f"{stack.path}/abandon")
    await stack.wait("DELETE_COMPLETE")

    async with database.transaction() as delay:  # the pruner has chosen the stack, and has deleted nothing yet
        await delay.execute("LOCK events")
        takeover = asyncio.create_task(stoker.ok("POST", "/takeovers", json={"export": export}))
        await eventually(lambda: database.pool.fetchval(BLOCKED))
        settings = stoker.engine.settings.model_copy(update={"keep_deleted_days": 0})
        pruner = asyncio.create_task(pruning.prune(database, settings))
        await eventually(lambda: database.pool.fetchval(f"SELECT ({BLOCKED}) > 1"))
    await asyncio.gather(takeover, pruner)

    await stack.wait("ADOPT_COMPLETE")
    assert await story(stack) == ["stack ADOPT_IN_PROGRESS", "stack ADOPT_COMPLETE"]


async def condemned_goal(stoker):
    """A goal as a process has read it, whose documents nothing names any more."""
    stack = await stoker.create(template(parameters=WORD, description="old"), parameters={"word": "a"})
    revision = (await stoker.engine.reads.stacks.one(stack.id)).revision
    goal = await read_afresh(stoker, revision)
    await stack.update(template())
    await pruning.prune(stoker.engine.database, stoker.engine.settings, AT_ONCE)
    return stack, revision, goal


async def test_a_goal_that_is_being_stored_again_is_passed_over(stoker):
    stack, revision, goal = await condemned_goal(stoker)

    async with stoker.engine.locked(stack.id) as trees:
        trees.changes.documents.update(stoker.engine.documents.prepare(stoker.project, goal)[1])
        trees.stacks[stack.id].revision = revision
        trees.save(trees.stacks[stack.id])
        await trees.write()
        await pruning.prune(stoker.engine.database, stoker.engine.settings, AT_ONCE)  # it cannot see the write yet
    await prune(stoker)

    assert (await read_afresh(stoker, revision)).template.data["description"] == "old"


async def test_a_goal_that_is_being_pruned_is_stored_again(stoker):
    stack, revision, _ = await condemned_goal(stoker)
    database = stoker.engine.database

    async with database.transaction() as pruner:
        assert await pruner.execute(pruning.SQL["drop_documents"], [revision], AT_ONCE) == "DELETE 1"
        again = stack.update(template(parameters=WORD, description="old"), parameters={"word": "a"})
        updating = asyncio.create_task(again)
        await eventually(lambda: database.pool.fetchval(BLOCKED))
    await updating

    assert (await read_afresh(stoker, revision)).parameters == {"word": "a"}


async def test_a_process_that_slept_through_the_pruning_stores_no_goal_with_a_hole(stoker):
    stack, _, goal = await condemned_goal(stoker)
    await prune(stoker)

    with pytest.raises(asyncpg.SerializationError, match="pruned"):
        async with stoker.engine.locked(stack.id) as trees:
            trees.changes.documents.update(stoker.engine.documents.prepare(stoker.project, goal)[1])


async def test_workers_take_turns(start_stoker):
    database = (await start_stoker(workers=0)).engine.database
    assert sorted(await asyncio.gather(*(pruning.take_turn(database, 60) for _ in range(3)))) == [False, False, True]
