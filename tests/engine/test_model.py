"""Generated stories of overlapping operations, under a cloud that misbehaves and workers that die.

`make model` runs many more, from a fresh seed. A failure prints the story, though its timing cannot be replayed.
"""

import asyncio
import os
import random
from dataclasses import dataclass, replace

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from stoker.sandbox.faults import Fault
from tests.support.crew import QUICK, Crew
from tests.support.designs import FIXED_FROM, Design, Machine, Pace, Part
from tests.support.witness import TABLES, Witness

LONG_RUN = int(os.environ.get("STOKER_TEST_ROUNDS", "0"))
STORIES_AT_ONCE = 4
DEADLINE_IS_NOW = "UPDATE tasks SET due_at = now() WHERE kind = 'close' AND stack_id = $1"
PACES = Pace(1, 1), Pace(2, 3), Pace(1, 0, 0.05), Pace(2, 1, 0.05)
EMPTY = Design(net=None)
MOVES = {"update": 9, "cancel_update": 2, "cancel_without_rollback": 2, "up": 3, "down": 1, "delete": 1}
MOVES |= {
    "suspend": 1,
    "resume": 1,
    "check": 1,
    "crash": 2,
    "time out": 2,
    "mark a": 1,
    "mark nested": 1,
    "mark scaled": 1,
}
INTERRUPTIONS = ("cancel_update", "cancel_without_rollback", "crash", "time out")


@dataclass(frozen=True)
class Move:
    what: str
    after: float | None  # seconds, or None for once the stack is at rest
    design: Design | None = None
    rollback: bool = False


@dataclass(frozen=True)
class Story:
    first: Design
    moves: list[Move]
    last: Design | None  # when all is calm again, an update to this, or else the delete at once


def varied(design, dice):
    """Mostly like the design before, since that is where objects are kept, changed and handed on."""

    def sometimes(chance, choices, usual):
        return dice.choice(choices) if dice.random() < chance else usual

    def part(old, volumes):
        needs = sometimes(0.4, [None, *volumes], old.needs if old.needs in volumes else None)
        return replace(old, make=sometimes(0.25, [0, 1], old.make), note=sometimes(0.4, [0, 1], old.note), needs=needs)

    def present(names, before):
        return [name for name in dice.sample(names, len(names)) if sometimes(0.35, [True, False], name in before)]

    volumes, ports = {}, {}
    for name in present("uvw", design.volumes):  # in any order, so dependencies get inverted
        volumes[name] = part(design.volumes.get(name, Part()), volumes)
    kept = {name: design.ports.get(name) for name in present("abcd", design.ports)}
    free = [host for host in (FIXED_FROM, FIXED_FROM + 1) if host not in [each and each.host for each in kept.values()]]
    for name, old in kept.items():
        old = old or Part(host=free.pop() if free else None)  # often the address of a port that has just been dropped
        ports[name] = replace(part(old, volumes), nested=sometimes(0.3, [True, False], old.nested))
    was = design.machine or Machine()
    machine = Machine(
        sometimes(0.4, ["vm", "box"], was.name),
        sometimes(0.4, [0, 1], was.make),
        sometimes(0.3, [0, 1], was.nic_make),
        sometimes(0.3, [True, True, False], was.disk),
        sometimes(0.3, [True, True, False], was.public),
    )
    return Design(
        machine=machine if sometimes(0.25, [True, False], design.machine) else None,
        net=sometimes(0.15, ["net", "other"], design.net),
        block=sometimes(0.3, [0, 1], design.block),
        volumes=volumes,
        ports=ports,
        members=sometimes(0.4, [0, 1, 2, 3, 4], design.members),
        member=part(design.member, ()),
        pace=sometimes(0.4, [None, *PACES], design.pace),
        scaling=sometimes(0.3, [True, True, False], design.scaling),
        broken=sometimes(0.25, ["root", "nested"], None),
    )


def write_story(dice):
    first = design = varied(varied(varied(Design(), dice), dice), dice)
    designs, moves = [first], []
    for what in dice.choices(list(MOVES), list(MOVES.values()), k=dice.randint(3, 7)):
        move = Move(what, dice.choice([0, 0.03, 0.1, 0.3] + ([] if what in INTERRUPTIONS else [None, None])))
        if what == "update":
            design = dice.choice(designs) if dice.random() < 0.2 else varied(design, dice)
            designs.append(design)
            move = replace(move, design=design, rollback=dice.random() < 0.4)
        moves.append(move)
    last = replace(dice.choice([design, first, varied(design, dice)]), broken=None)
    return Story(first, moves, last if dice.random() < 0.8 else None)


class Weather:
    def __init__(self, seed):
        self.dice, self.calm = random.Random(seed), False

    def __call__(self, call):
        if self.calm or call.service == "identity" or self.dice.random() > 0.12:
            return None
        trouble = self.dice.choice(
            [
                {"seconds": self.dice.random() / 4, "holds_reply": True},
                {"drops": True},
                {"drops": True, "acts": False},
                {"status": 500},
                {"status": 503, "acts": False},
                {"status": 429, "acts": False, "headers": {"Retry-After": "0"}},
                {"status": 409, "acts": False},
                {"status": 403, "acts": False},
            ]
        )
        return Fault("*", "", 1, **trouble)


class Telling:
    def __init__(self, story, stoker, crew, witness):
        self.story, self.stoker, self.crew, self.witness = story, stoker, crew, witness
        self.designs = [story.first]  # a template's description is its place in this list
        self.keepers = {}  # the ids of volumes that were once complete, and that no goal since has given up

    async def begin(self):
        self.stack = await self.stoker.create(**self._request(self.story.first), expect=None)

    async def storm(self):
        for move in self.story.moves:
            status = await (self._see_truth() if move.after is None else asyncio.sleep(move.after))
            if status != "DELETE_COMPLETE":
                await self._make(move)

    async def calm(self):
        status, last = await self._see_truth(), self.story.last
        if status == "DELETE_COMPLETE":
            return
        if last:
            if status == "SUSPEND_COMPLETE":
                await self.stack.act("resume")
            await self._make(Move("update", None, last))
            assert await self._see_truth() == "UPDATE_COMPLETE", await self.stack.reason()
            scaled = len(await (await self.stack.child("scaled")).resources()) if last.scaling else 0
            assert self.witness.objects() == last.objects(scaled)
        await self._make(Move("delete", None))
        assert await self._see_truth() == "DELETE_COMPLETE", await self.stack.reason()

    async def _see_truth(self):
        status = await self.witness.see_at_rest(self.stack)
        assert set(self.keepers.values()) <= set(self.witness.held()), "a volume was needlessly replaced"
        if status in ("CREATE_COMPLETE", "UPDATE_COMPLETE", "ROLLBACK_COMPLETE"):
            number = (await self.stack.show())["description"]
            design = self.designs[int(number)] if number.isdigit() else EMPTY
            # Scaling is no operation of the root's, so its status does not speak for those members.
            assert [each for each in self.witness.objects() if each[0] != "scaled"] == design.objects()
            named = {each["name"].split("/")[1]: each["id"] for each in self.witness.held().values() if "size" in each}
            self.keepers = {(name, part.make): named[name] for name, part in design.volumes.items()}
        return status

    async def _make(self, move):
        path = self.stack.path
        if move.what == "crash":
            return self.crew.die()
        if move.what == "time out":
            return await self.stoker.engine.database.pool.execute(DEADLINE_IS_NOW, self.stack.id)
        if move.what == "update":
            wanted = {(name, part.make) for name, part in move.design.volumes.items()}
            self.keepers = {key: kept for key, kept in self.keepers.items() if key in wanted}
            self.designs.append(move.design)
            call = "PUT", path, self._request(move.design) | {"disable_rollback": not move.rollback}
        elif move.what == "delete":
            self.keepers, call = {}, ("DELETE", path, None)
        elif move.what.startswith("mark "):
            call = "PATCH", f"{path}/resources/{move.what.split()[1]}", {"mark_unhealthy": True}
        elif move.what in ("up", "down"):
            call = "POST", f"{path}/resources/{move.what}/signal", None
        else:
            call = "POST", f"{path}/actions", {move.what: None}
        response = await self.stoker.request(call[0], call[1], json=call[2])
        assert response.status != 500, response  # many moves are rightly refused
        return None

    def _request(self, design):
        request = design.request(self.witness.tag)
        request["template"]["description"] = str(len(self.designs) - 1)
        return request

    async def explained(self, phase):
        try:
            await phase()
        except AssertionError as error:
            events = await self.stack.events(sort_dir="asc", nested_depth=3)
            told = ("{resource_name} {resource_status}: {resource_status_reason}".format_map(each) for each in events)
            error.add_note("\n".join([*map(repr, [self.story.first, *self.story.moves, self.story.last]), *told]))
            raise


def everything(sandbox):
    """With what bears no name of a story's, such as routers and the ports that the cloud makes for them."""
    return {key: each for table in (*TABLES, "routers", "floatingips") for key, each in sandbox.objects(table).items()}


@pytest.fixture
async def unstaffed(start_stoker):
    return await start_stoker(workers=0, **QUICK)


@settings(
    max_examples=LONG_RUN or 4,
    derandomize=not LONG_RUN,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(st.randoms(use_true_random=True))
async def test_whatever_happens_the_invariants_hold(unstaffed, sandbox, dice):
    sandbox.reset()
    for table in TABLES:
        sandbox.pace(table, ready=0.05 if table in ("volumes", "servers") else 0, gone=0.05)
    before = everything(sandbox)
    async with Crew(unstaffed.engine, sandbox, size=2).at_work() as crew:
        tellings = [Telling(write_story(dice), unstaffed, crew, Witness(sandbox)) for _ in range(STORIES_AT_ONCE)]
        await asyncio.gather(*(each.begin() for each in tellings))  # in the weather, validation might refuse them
        sandbox.watch(weather := Weather(dice.random()))
        await asyncio.gather(*(each.explained(each.storm) for each in tellings))
        weather.calm = True
        await asyncio.gather(*(each.explained(each.calm) for each in tellings))
    leaked = [each for key, each in everything(sandbox).items() if key not in before]
    assert not leaked, leaked
