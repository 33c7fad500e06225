"""Each operation is run again and again, and its worker dies one commit, publish or cloud call later each time."""

import itertools

import pytest

from tests.support.client import Client
from tests.support.crew import QUICK, Crew
from tests.support.designs import Design, Pace, Part
from tests.support.witness import Witness

NESTED_PORT = Design(ports={"a": Part(nested=True)})
PORT = Design(ports={"a": Part(host=200)})
VOLUME = Design(net=None, volumes={"v": Part()})


class Trial:
    def __init__(self, stoker, crew, witness):
        self.stoker, self.crew, self.witness, self.stack = stoker, crew, witness, None

    async def create(self, design):
        self.stack = await self.stoker.create(**design.request(self.witness.tag), expect=None)
        await self.see("CREATE_COMPLETE", design)

    async def update(self, design):
        await self.stack.update(**design.request(self.witness.tag), expect=None)
        await self.see("UPDATE_COMPLETE", design)

    async def delete(self):
        await self.stack.delete(expect=None)
        await self.see("DELETE_COMPLETE", Design(net=None))

    async def see(self, status, design, scaled=0):
        assert await self.witness.see_at_rest(self.stack) == status, await self.stack.reason()
        assert self.witness.objects() == design.objects(scaled)

    async def at_every_point(self, *operations):
        """The operations take turns, and together leave things as they found them."""
        for point in itertools.count(1):
            before = self.crew.deaths
            for operation in operations:
                self.crew.die_at(point)
                await operation()
            if self.crew.deaths == before:
                break
        self.crew.die_at(None)
        print(f"{self.crew.deaths} deaths")
        assert point > 3


@pytest.fixture(scope="module")
async def unstaffed(launch):
    async with launch(0, **QUICK) as running:
        yield running


@pytest.fixture
async def trial(unstaffed, usual_settings, http, sandbox):
    url, engine = unstaffed
    stoker = Client(http, url, usual_settings["token"], engine=engine)
    async with Crew(stoker.engine, sandbox).at_work() as crew:
        yield Trial(stoker, crew, Witness(sandbox))


async def test_a_create_and_a_delete_with_a_nested_stack(trial):
    await trial.at_every_point(lambda: trial.create(NESTED_PORT), trial.delete)


async def test_an_update_in_place_and_a_replacement_in_a_nested_stack(trial):
    await trial.create(Design(ports={"a": Part(nested=True), "b": Part()}))
    versions = itertools.cycle([1, 0])

    def update():
        version = next(versions)
        return trial.update(Design(ports={"a": Part(make=version, nested=True), "b": Part(note=version)}))

    await trial.at_every_point(update)


async def test_a_rollout_in_batches(trial):
    await trial.create(Design(members=3, pace=Pace()))
    notes = itertools.cycle([1, 0])

    await trial.at_every_point(lambda: trial.update(Design(members=3, member=Part(note=next(notes)), pace=Pace())))


async def test_a_claim_that_is_released_and_then_restored_by_a_rollback(trial):
    await trial.create(PORT)
    before = set(trial.witness.held())
    renamed = Design(ports={"b": Part(host=200)}, broken="root").request(trial.witness.tag)

    async def fail_and_roll_back():
        await trial.stack.update(**renamed, disable_rollback=False, expect=None)
        await trial.see("ROLLBACK_COMPLETE", PORT)
        assert set(trial.witness.held()) == before

    await trial.at_every_point(fail_and_roll_back)


async def test_a_create_that_loses_its_reply_and_waits_for_the_cloud(trial, sandbox):
    sandbox.pace("volumes", ready=0.02)

    async def create():
        lost = sandbox.drop_reply("POST", "/volumes$")
        await trial.create(VOLUME)
        lost.release()

    await trial.at_every_point(create, trial.delete)


async def test_a_suspend_and_a_resume(trial):
    await trial.create(NESTED_PORT)

    async def act(action):
        await trial.stack.act(action, expect=None)
        await trial.see(f"{action.upper()}_COMPLETE", NESTED_PORT)

    await trial.at_every_point(lambda: act("suspend"), lambda: act("resume"))


async def test_scaling_out_and_in(trial):
    design = Design(scaling=True)
    await trial.create(design)

    async def scale(policy, size):
        await trial.stack.signal(policy)
        await trial.see("CREATE_COMPLETE", design, size)

    await trial.at_every_point(lambda: scale("up", 1), lambda: scale("down", 0))


async def test_a_snapshot_and_its_removal(trial, sandbox):
    await trial.create(VOLUME)
    (volume,) = trial.witness.held()
    path = f"{trial.stack.path}/snapshots"

    async def see(backups):
        await trial.see("SNAPSHOT_COMPLETE", VOLUME)
        assert [each["volume_id"] for each in sandbox.objects("volume_backups").values()].count(volume) == backups

    async def take():
        await trial.stoker.ok("POST", path, json={})
        await see(1)

    async def remove():
        (snapshot,) = (await trial.stoker.ok("GET", path))["snapshots"]
        await trial.stoker.ok("DELETE", f"{path}/{snapshot['id']}")
        await see(0)

    await trial.at_every_point(take, remove)
