"""A preview says what the update then does."""

import random

import pytest

from tests.support.stories import attr, ids, net, port, ref, resource, subnet, template, thing, value


async def changes(stack, new, **body):
    answer = await stack.client.ok("PUT", f"{stack.path}/preview?show_nested=true", json={"template": new, **body})
    return {section: listed for section, listed in answer["resource_changes"].items() if listed}


def names(sections):
    return {section: sorted(each["resource_name"] for each in listed) for section, listed in sections.items()}


async def test_it_names_the_property_that_forces_a_replacement_and_follows_the_chain(stoker, cloud):
    stack = await stoker.create(template(net=net(), subnet=subnet(), port=port(), old=thing()))
    before = await ids(stack)

    found = await changes(stack, template(net=net(), subnet=subnet("198.51.100.0/24"), port=port(), new=thing()))

    assert names(found) == {
        "unchanged": ["net"],
        "replaced": ["subnet"],
        "updated": ["port"],
        "added": ["new"],
        "deleted": ["old"],
    }
    assert found["replaced"][0]["replaced_because"] == ["cidr"]
    assert found["updated"][0]["properties"]["fixed_ips"] == [{"subnet": None}]
    assert await ids(stack) == before


async def test_it_sees_through_groups_and_their_outputs(stoker):
    def wanted(count):
        group = resource(
            "OS::Heat::ResourceGroup", count=count, resource_def=thing(value="v%index%") | {"depends_on": None}
        )
        del group["properties"]["resource_def"]["depends_on"]
        first = thing(update_replace_value=attr("group", "resource.0.output"))
        return template(group=group, first=first, all=value(attr("group", "output")))

    stack = await stoker.create(wanted(2))

    found = await changes(stack, wanted(3))

    assert names(found) == {"unchanged": ["0", "1", "first"], "updated": ["all", "group"], "added": ["2"]}
    assert [each["properties"]["value"] for each in found["updated"] if each["resource_name"] == "all"] == [
        ["v0", "v1", "v2"]
    ]


async def test_a_preview_of_a_create_masks_hidden_values_and_makes_nothing(stoker):
    parameters = {"secret": {"type": "string", "hidden": True, "default": "swordfish"}}
    outer = template(parameters=parameters, inner=resource("inner.yaml", word={"get_param": "secret"}))
    inner = template(parameters={"word": {"type": "string"}}, a=thing(value={"get_param": "word"}))

    body = {"stack_name": "look", "template": outer, "files": {"inner.yaml": inner}}
    answer = await stoker.ok("POST", "/stacks/preview", json=body)

    [[shown]] = answer["stack"]["resources"]
    assert (shown["stack_name"], shown["properties"]["value"]) == ("look-inner", "******")
    assert (await stoker.ok("GET", "/stacks"))["stacks"] == []


def generated(rng):
    """A template with a nested one, whose resources have names that are unique in the tree."""

    def resources(prefix, sources):
        made = {}
        for name in (f"{prefix}{number}" for number in range(5) if rng.random() < 0.85):
            inputs = {key: rng.choice(["a", "a", "b", *sources]) for key in ("value", "update_replace_value")}
            made[name] = thing(**{key: given for key, given in inputs.items() if rng.random() < 0.5})
            sources += [attr(name, "output"), ref(name)]
        return made, sources

    below, outs = resources("inner", [{"get_param": "given"}])
    inner = template({"out": outs[-1]}, {"given": {"type": "string"}}, **below)
    first, sources = resources("first", ["a"])
    last, _ = resources("last", [attr("nested", "out")])
    return template(**first, nested=resource("inner.yaml", given=rng.choice(sources)), **last), {"inner.yaml": inner}


@pytest.mark.parametrize("seed", range(15))
async def test_the_update_does_what_the_preview_said(stoker, seed):
    rng = random.Random(seed)
    (old, old_files), (new, new_files) = generated(rng), generated(rng)
    stack = await stoker.create(old, files=old_files)
    said, before = names(await changes(stack, new, files=new_files)), await ids(stack, 1)
    seen = len(await stack.events(nested_depth=1))

    await stack.update(new, files=new_files)

    after = await ids(stack, 1)
    touched = {event["resource_name"] for event in (await stack.events(nested_depth=1, sort_dir="asc"))[seen:]}
    kept = {name for name in before if before[name] == after.get(name)}
    did = {
        "added": after.keys() - before.keys(),
        "deleted": before.keys() - after.keys(),
        "replaced": (before.keys() & after.keys()) - kept,
        "updated": kept & touched,
        "unchanged": kept - touched,
    }
    assert said == {section: sorted(listed) for section, listed in did.items() if listed}
