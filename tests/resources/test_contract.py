from dataclasses import replace

import pytest

from stoker.cli.trial import Breach, open_trial
from stoker.cli.trial.example import Definitions
from stoker.resources.builtin import TYPES
from stoker.resources.neutron.networks import Net
from stoker.resources.outcomes import Failed, Gone
from stoker.resources.registry import find_type, type_places
from tests.support.examples import EXAMPLES, NEEDS
from tests.support.examples.form import ERROR, RENAME, Example
from tests.support.optional import exists, require
from tests.support.servers import throwaway_database
from tests.support.waiting import PATIENCE, REAL_CLOUD


@pytest.fixture(scope="module")
async def trial(postgres_url):
    async with throwaway_database(postgres_url) as url, open_trial(REAL_CLOUD, url, PATIENCE) as trial:
        yield trial


@pytest.mark.parametrize("name", EXAMPLES)
async def test_a_type_keeps_to_the_contract(name, cloud, trial, names):
    given = {key: getattr(names, key) for key in ("image", "flavor", "external_network")}
    example = replace(EXAMPLES[name], needs=NEEDS | given)
    if REAL_CLOUD:
        if example.simulated:
            pytest.skip("needs the sandbox")
        types = {name, *(need["type"] for need in Definitions(name, example).around.values())}
        for service in filter(None, (example.uses, *(find_type(each).service for each in types))):
            await require(cloud, service, admin=example.admin)
        if example.extension and not await exists(cloud, "network", f"/extensions/{example.extension}"):
            pytest.skip(f"Neutron lacks {example.extension}")
    await trial.check(name, example)


def test_every_type_has_an_example():
    assert not TYPES.keys() - EXAMPLES.keys()


class Forgetful(Net):
    async def find(self, resource):
        return ()


class Deaf(Net):
    async def update(self, resource):
        pass


class Blind(Net):
    states = None


class Untidy(Net):
    async def delete(self, resource):
        raise Gone


class Fussy(Net):
    async def delete(self, resource):
        try:
            await super().delete(resource)
        except Gone as error:
            if not resource.data.get("retried"):
                raise Failed("It is not there.") from error
        finally:
            resource.data["retried"] = True


class Possessive(Net):
    async def create(self, resource):
        resource.data["mine"] = True
        return await super().create(resource)

    def judge(self, resource, found):
        if "mine" not in resource.data:
            raise Failed("It is another's.")
        super().judge(resource, found)


FAULTS = {
    Forgetful: "lost reply",
    Deaf: "drift",
    Blind: "error state",
    Untidy: "leaves objects behind",
    Fussy: "already gone",
    Possessive: "import",
}


@pytest.mark.skipif(bool(REAL_CLOUD), reason="needs the sandbox")
@pytest.mark.parametrize("faulty", FAULTS)
async def test_a_faulty_type_is_caught(faulty, trial, monkeypatch):
    name = f"Test::{faulty.__name__}"
    monkeypatch.setitem(type_places(), name, f"{__name__}:{faulty.__name__}")
    with pytest.raises(Breach, match=FAULTS[faulty]):
        await trial.check(name, Example({}, RENAME, error=("networks", ERROR)))
