import string
import time

import pytest

from tests.support.groups import heat
from tests.support.stories import hot


async def test_a_value_is_handed_on_as_given_and_changes_in_place(stoker):
    stack = await stoker.create(hot({"v": ["v", "value"]}, v=heat("Value", value="1.5", type="number")))
    assert await stack.outputs() == {"v": "1.5"}
    before = await stack.physical_id("v")
    await stack.update(hot({"v": ["v", "value", "a"]}, v=heat("Value", value={"a": [1]})))
    assert (await stack.outputs(), await stack.physical_id("v")) == ({"v": [1]}, before)


@pytest.mark.parametrize(
    ("resource", "complaint"),
    [
        (heat("Value", value=[1], type="json"), "is not a map"),
        (heat("Value", value="yes", type="boolean"), "is not a valid boolean"),
        (heat("RandomString", length=3, character_classes=[{"class": "digits", "min": 4}]), "more than the length"),
        (heat("RandomString", character_sequences=[{"sequence": ""}]), "is empty"),
        (heat("Delay", actions=["UPDATE"]), "UPDATE"),
    ],
)
async def test_impossible_properties_are_refused(stoker, resource, complaint):
    assert complaint in await stoker.refusal(hot(it=resource))


async def test_none_takes_anything_and_gives_null(stoker):
    stack = await stoker.create(hot({"n": ["n", "whatever", 3]}, n=heat("None", anything=[1])))
    assert await stack.outputs() == {"n": None}


async def test_a_random_string_meets_its_minimums_and_lasts_until_the_salt_changes(stoker):
    def template(salt):
        classes, sequences = [{"class": "digits", "min": 30}], [{"sequence": "!?", "min": 10}]
        text = heat("RandomString", length=40, character_classes=classes, character_sequences=sequences, salt=salt)
        return hot({"value": ["r", "value"], "reference": {"get_resource": "r"}}, r=text)

    stack = await stoker.create(template("a"))
    first = await stack.outputs()
    assert first["value"] == first["reference"]
    assert sum(letter in string.digits for letter in first["value"]) == 30
    assert sum(letter in "!?" for letter in first["value"]) == 10
    assert await (await stack.update(template("a"))).outputs() == first
    assert await (await stack.update(template("b"))).outputs() != first


async def test_the_old_sequence_property_names_the_only_class(stoker):
    stack = await stoker.create(hot({"r": ["r", "value"]}, r=heat("RandomString", sequence="octdigits")))
    assert set((await stack.outputs())["r"]) <= set(string.octdigits)


async def test_a_test_resource_fails_on_request_and_can_still_be_deleted(stoker):
    stack = await stoker.create(hot(t=heat("TestResource", fail=True)), expect="CREATE_FAILED")
    assert "Test Resource failed t" in await stack.reason()
    await stack.delete()


async def test_a_test_resource_is_replaced_only_when_told_to(stoker):
    stack = await stoker.create(hot(t=heat("TestResource")))
    first = await stack.physical_id("t")
    await stack.update(hot({"t": ["t", "output"]}, t=heat("TestResource", value="new")))
    assert (await stack.outputs(), await stack.physical_id("t")) == ({"t": "new"}, first)
    await stack.update(hot(t=heat("TestResource", value="new", update_replace=True)))
    assert await stack.physical_id("t") != first


async def test_a_delay_holds_up_only_the_actions_that_it_names(stoker):
    stack = await stoker.create(hot(d=heat("Delay", min_wait=3600, actions=["SUSPEND"])))
    await stack.update(hot(d=heat("Delay", min_wait=0.3, max_jitter=0.1, actions=["DELETE"])))
    began = time.monotonic()
    await stack.delete()
    assert time.monotonic() - began >= 0.3
