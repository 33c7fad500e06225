import pytest

from stoker.engine.trial import Breach, Trial
from stoker.resources.neutron.networks import Net
from stoker.resources.registry import find_type, type_places
from tests.support.examples import EXAMPLES, Filler
from tests.support.optional import exists, require


@pytest.mark.parametrize("name", EXAMPLES)
async def test_a_type_keeps_to_the_contract(name, cloud, names, shared_sandbox):
    example = EXAMPLES[name]
    await require(cloud, find_type(name).service, admin=example.admin)
    if (
        example.extension
        and not shared_sandbox
        and not await exists(cloud, "network", f"/extensions/{example.extension}")
    ):
        pytest.skip(f"Neutron lacks {example.extension}")

    def spoil(object_id):
        table, fields = example.error
        shared_sandbox.objects(table)[object_id].update(fields)

    async with Trial(cloud, patience=3 if shared_sandbox else 120) as trial:
        fill = Filler(trial, names).fill
        await trial.check(
            name,
            await fill(example.properties),
            update=await fill(example.update),
            replace=await fill(example.replace),
            spoil=spoil if example.error and shared_sandbox else None,
        )


class Forgetful(Net):
    async def find(self, resource):
        return ()


class Deaf(Net):
    async def update(self, resource):
        pass


class Blind(Net):
    states = None


@pytest.mark.parametrize(("faulty", "complaint"), [(Forgetful, "lost reply"), (Deaf, "drift"), (Blind, "error state")])
async def test_a_faulty_type_is_caught(faulty, complaint, cloud, sandbox, monkeypatch):
    monkeypatch.setitem(type_places(), "Test::Faulty", f"{__name__}:{faulty.__name__}")
    before = set(sandbox.objects("networks"))
    with pytest.raises(Breach, match=complaint):
        async with Trial(cloud) as trial:
            await trial.check(
                "Test::Faulty",
                {},
                update={"name": "other"},
                spoil=lambda made: sandbox.objects("networks")[made].update(status="ERROR"),
            )
    assert set(sandbox.objects("networks")) == before
