"""Workers that die, go silent or are few, and messages that are lost or repeated."""

import pytest

from stoker.engine.queue.contract import IDS_PER_MESSAGE
from stoker.engine.requests.interventions import wake
from stoker.engine.store.tasks import advance
from stoker.sandbox.faults import Fault
from stoker.schemas.work import Outcome, Result
from tests.support.crew import QUICK, Crew
from tests.support.designs import Design, Part
from tests.support.stories import attr, net, resource, story, template, thing, value
from tests.support.waiting import eventually
from tests.support.witness import Witness


@pytest.fixture
async def unstaffed(start_stoker):
    return await start_stoker(workers=0, **QUICK)


async def store(stoker, *results, wanted=()):
    """The test is the worker, so that it can put something between a claim and its result."""
    database = stoker.engine.database
    async with database.pool.acquire() as connection:
        return await advance(connection, database.vault, results, wanted, 0, 10)


async def claim(stoker, name):
    task_id = await stoker.engine.database.pool.fetchval("SELECT id FROM tasks WHERE name = $1", name)
    return (await store(stoker, wanted=[task_id])).claims[0]


async def test_a_new_worker_goes_on_polling_the_server_that_a_dead_one_began(unstaffed, sandbox, names):
    sandbox.pace("servers", ready=0.5)
    server = resource("OS::Nova::Server", image=names.image, flavor=names.flavor, networks=[{"network": names.network}])
    async with Crew(unstaffed.engine, sandbox).at_work() as crew:
        poll = sandbox.hold("GET", "/servers/")
        stack = await unstaffed.create(template(server=server), expect=None)
        await poll.reached.wait()

        crew.die()

        await stack.wait("CREATE_COMPLETE")
        assert (crew.deaths, len(sandbox.calls_to("POST", "/servers$"))) == (1, 1)
        await stack.delete()


async def test_a_server_that_a_busy_cloud_has_yet_to_show_is_not_asked_for_again(start_stoker, sandbox, names):
    stoker = await start_stoker(workers=0, **QUICK | {"twin_seconds": 60})
    server = resource("OS::Nova::Server", image=names.image, flavor=names.flavor, networks=[{"network": names.network}])
    async with Crew(stoker.engine, sandbox).at_work() as crew:
        slow = sandbox.hold("POST", "/servers$")
        stack = await stoker.create(template(server=server), expect=None)
        await slow.reached.wait()

        crew.die()
        await eventually(lambda: len(sandbox.calls_to("GET", "/servers/detail")) >= 2, "two searches")
        slow.release()

        await stack.wait("CREATE_COMPLETE")
        assert len(sandbox.calls_to("POST", "/servers$")) == 1
        await stack.delete()


async def test_a_task_that_kills_every_worker_fails_alone(unstaffed, sandbox):
    def fatal(call):
        """The others are slow, so that each death finds them under way."""
        if call.method == "POST" and "poison" in str(call.body):
            crew.die()
            return Fault("*", "", 1, acts=False, drops=True)
        return Fault("*", "", 1, seconds=0.1, holds_reply=True) if call.service == "block-storage" else None

    crew, witness = Crew(unstaffed.engine, sandbox), Witness(sandbox)
    sandbox.watch(fatal)
    design = Design(net=None, volumes={name: Part() for name in "uvw"})
    poisoned = await unstaffed.create(template(net=net(name="poison")), expect=None)
    innocent = await unstaffed.create(**design.request(witness.tag), expect=None)

    async with crew.at_work():
        await poisoned.wait("CREATE_FAILED")
        assert await witness.see_at_rest(innocent) == "CREATE_COMPLETE"
        await poisoned.delete()

    assert any("workers in a row" in each["resource_status_reason"] for each in await poisoned.events())
    assert witness.objects() == design.objects()


async def test_a_worker_that_has_lost_its_lease_stores_nothing(unstaffed):
    await unstaffed.create(template(a=thing()), expect=None)
    stale = await claim(unstaffed, "a")
    await unstaffed.engine.database.pool.execute("UPDATE leases SET expires_at = now()")
    fresh = await claim(unstaffed, "a")

    assert (await store(unstaffed, Result(stale, Outcome.DONE))).refused == {stale.task.id}
    assert (await store(unstaffed, Result(fresh, Outcome.DONE))).refused == set()


async def test_a_worker_that_loses_its_lease_during_a_create_reports_what_it_made(start_stoker, sandbox):
    stoker, witness = await start_stoker(**QUICK | {"twin_seconds": 600}), Witness(sandbox)
    pool, frozen = stoker.engine.database.pool, sandbox.hold("POST", "/volumes$")
    design = Design(net=None, volumes={"v": Part()})
    stack = await stoker.create(**design.request(witness.tag), expect=None)
    await frozen.reached.wait()
    await pool.execute("UPDATE leases SET token = 0, expires_at = now()")
    await stack.wait("CREATE_COMPLETE")
    await pool.execute("DELETE FROM tasks")  # its successor's own search is long over

    frozen.release()

    await eventually(lambda: pool.fetch("UPDATE tasks SET due_at = now() RETURNING id"))
    await witness.see_at_rest(stack)
    assert list(witness.held()) == [await stack.physical_id("v")]


async def test_a_worker_that_has_lost_its_lease_sends_nothing(start_stoker, sandbox):
    stoker = await start_stoker(**QUICK | {"lease_seconds": 0.5})
    volume = resource("OS::Cinder::Volume", size=1)
    stack = await stoker.create(template(volume=volume))
    stale = sandbox.hold("GET", "/volumes/", acted=True)  # a delete looks at the volume first
    await stack.delete(expect=None)
    await stale.reached.wait()
    await stoker.engine.database.pool.execute("UPDATE leases SET token = 0")
    await stack.wait("DELETE_COMPLETE")

    stale.release()

    await eventually(lambda: all(call.status for call in sandbox.calls))
    await stoker.create(template(later=net()))
    assert len(sandbox.calls_to("DELETE", "/volumes/")) == 1


@pytest.mark.parametrize("copies", [0, 3])
async def test_one_slot_makes_fifty_nested_stacks_whatever_becomes_of_the_messages(start_stoker, sandbox, copies):
    class Unreliable(Crew):
        def publish(self, ids):
            super().publish([*reversed(ids)] * copies)

    stoker = await start_stoker(workers=0, worker_slots=1, **QUICK)
    group = resource("OS::Heat::ResourceGroup", count=50, resource_def={"type": "member.yaml"})
    async with Unreliable(stoker.engine, sandbox).at_work():
        stack = await stoker.create(template(group=group), files={"member.yaml": template(leaf=thing())})

    assert (await story(stack, nested_depth=2)).count("leaf CREATE_IN_PROGRESS") == 50


async def test_a_wake_up_that_comes_before_its_wait_is_stored_is_not_lost(unstaffed):
    stack = await unstaffed.create(template(a=thing()), expect=None)
    running = await claim(unstaffed, "a")

    await wake(unstaffed.engine, stack.id, "a")

    assert (await store(unstaffed, Result(running, Outcome.WAITING, cause="signal"))).ready == [running.task.id]


async def test_a_wait_holds_no_slot(start_stoker):
    stoker = await start_stoker(worker_slots=1)
    waiting = await stoker.create(template(pause=resource("OS::Heat::Delay", min_wait=600)), expect=None)
    await waiting.wait_resource("pause", "CREATE_IN_PROGRESS")

    await stoker.create(template(a=thing()))

    assert await waiting.status() == "CREATE_IN_PROGRESS"


async def test_a_stack_whose_steps_all_hang_leaves_room_for_another(start_stoker, sandbox):
    stoker = await start_stoker(worker_slots=4 * IDS_PER_MESSAGE)
    sandbox.hold("POST", "/networks$", times=None)
    huge = await stoker.create(template(**{f"net{n}": net() for n in range(5 * IDS_PER_MESSAGE)}), expect=None)
    await huge.wait_resource("net100", "CREATE_IN_PROGRESS")

    await stoker.create(template(a=thing(), b=value(attr("a", "output"))))

    assert await huge.status() == "CREATE_IN_PROGRESS"


async def test_an_action_is_seen_out_though_its_task_has_lost_every_trace_of_a_lease(unstaffed, sandbox):
    call = sandbox.hold("POST", "/networks$", acted=True)
    async with Crew(unstaffed.engine, sandbox).at_work():
        stack = await unstaffed.create(template(net=net()), expect=None)
        await call.reached.wait()
    # As when another task of that name has taken the lapsed lease, and ended.
    await unstaffed.engine.database.pool.execute("DELETE FROM leases")

    await stack.act("cancel_without_rollback", expect="CREATE_FAILED")

    sandbox.reset()
    async with Crew(unstaffed.engine, sandbox).at_work():
        await stack.wait_resource("net", "CREATE_COMPLETE", seconds=10)


async def test_a_nested_stack_whose_start_is_committed_at_the_second_try_counts_against_the_limit(start_stoker):
    def group(count):
        return resource("OS::Heat::ResourceGroup", count=count, resource_def={"type": "OS::Heat::None"})

    stoker = await start_stoker(max_resources=8)
    await stoker.engine.database.pool.execute("""
        CREATE SEQUENCE tries;
        CREATE FUNCTION fail_once() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            IF nextval('tries') = 1 THEN RAISE serialization_failure; END IF;
            RETURN NEW;
        END $$;
        CREATE TRIGGER fail_once BEFORE INSERT ON stacks FOR EACH ROW WHEN (NEW.owner IS NOT NULL)
        EXECUTE FUNCTION fail_once();
    """)
    unknown_until_it_runs = {"size": value(3), "second": group(attr("size", "value")) | {"depends_on": "first"}}

    stack = await stoker.create(template(first=group(3), **unknown_until_it_runs), expect="CREATE_FAILED")

    assert "Maximum resources per stack exceeded" in await stack.reason()
