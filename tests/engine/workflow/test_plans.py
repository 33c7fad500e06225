"""A plan says what an update does and why, and the update is held to it."""

import random

import pytest

from tests.support.plans import apply, deeds, lines, objects, plan
from tests.support.stories import attr, net, port, ref, resource, subnet, template, thing

GIVEN = {"given": {"type": "string"}}


def group(count, member):
    return resource("OS::Heat::ResourceGroup", count=count, resource_def={k: member[k] for k in ("type", "properties")})


async def test_it_follows_a_replacement_into_a_group_and_out_again(stoker):
    files = {
        "inner.yaml": template({"id": ref("leaf")}, GIVEN, leaf=thing(update_replace_value={"get_param": "given"}))
    }

    def wanted(seed):
        return template(
            first=thing(update_replace_value=seed),
            bystander=thing(),
            many=group(1, resource("inner.yaml", given=ref("first"))),
            last=thing(value=attr("bystander", "output"), update_replace_value=attr("many", "resource.0.id")),
        )

    stack = await stoker.create(wanted("a"), files=files)

    found = lines(await plan(stack, wanted("b"), files=files))

    assert found["first"]["properties"] == [
        {"name": "update_replace_value", "before": "a", "after": "b", "unknown": False, "forces_replacement": True}
    ]
    assert (found["last"]["action"], found["last"]["certain"]) == ("replace", True)
    assert found["last"]["chain"] == ["first", "many/0/leaf"]
    assert found["last"]["properties"][0]["unknown"]
    assert "bystander" not in found


async def test_an_unchanged_tree_has_an_empty_plan(stoker, cloud):
    wanted = template(net=net(), subnet=subnet(), port=port(), many=group(2, thing()))
    stack = await stoker.create(wanted)

    found = await plan(stack, wanted)

    assert (found["resources"], found["changed"], found["settled"]) == ([], False, True)


async def test_hidden_values_are_masked_before_and_after(stoker):
    wanted = template(None, {"word": {"type": "string", "hidden": True}}, a=thing(value={"get_param": "word"}))
    stack = await stoker.create(wanted, parameters={"word": "swordfish"})

    found = await plan(stack, existing=True, parameters={"word": "marlinspike"})

    assert deeds(found) == {"a": "update"}
    assert "swordfish" not in str(found)
    assert "marlinspike" not in str(found)


async def test_data_loss_is_named_unless_a_policy_spares_the_data(stoker, names):
    def server(**more):
        return resource(
            "OS::Nova::Server", image=names.image, flavor=names.flavor, networks=[{"network": names.network}], **more
        )

    rebuilding = {"user_data_update_policy": "REBUILD"}
    volumes = {"lost": resource("OS::Cinder::Volume", size=1), "kept": resource("OS::Cinder::Volume", size=1)}
    stack = await stoker.create(template(server=server(user_data="a", **rebuilding), **volumes))
    await stack.update(
        template(
            server=server(user_data="a", **rebuilding),
            **volumes | {"kept": volumes["kept"] | {"deletion_policy": "Retain"}},
        )
    )

    found = lines(await plan(stack, template(server=server(user_data="b", **rebuilding))))

    assert {path: (line["action"], line["data_loss"]) for path, line in found.items()} == {
        "server": ("update", "its root disk, which is rebuilt"),
        "lost": ("delete", "everything that it holds"),
        "kept": ("forget", None),
    }
    await stack.update(template(**volumes))


async def test_a_plan_is_refused_once_the_stack_has_moved_or_with_other_documents(stoker):
    stack = await stoker.create(template(a=thing()))
    wanted = template(a=thing(value="planned"))
    approval = (await plan(stack, wanted))["approval"]

    other = await stoker.request("POST", f"{stack.path}/apply", json={"template": template(), "approval": approval})
    await stack.update(template(a=thing(value="meanwhile")))
    stale = await stoker.request("POST", f"{stack.path}/apply", json={"template": wanted, "approval": approval})

    assert (other.status, stale.status, stale.json["error"]["type"]) == (409, 409, "StalePlan")


async def test_a_run_stops_at_a_deletion_that_the_plan_could_not_see(stoker):
    """The group's size is the length of a text that has yet to be made."""
    digit = resource("OS::Heat::RandomString", length=1, character_classes=[], character_sequences=[{"sequence": "1"}])
    stack = await stoker.create(template(many=group(3, thing())))
    before, wanted = await objects(stack), template(size=digit, many=group(attr("size", "value"), thing()))

    await apply(stack, wanted, expect="UPDATE_FAILED")

    assert "which the plan did not show" in await stack.reason()
    members = await (await stack.child("many")).resources()
    assert {each["physical_resource_id"] for each in members} == {before[f"many/{number}"] for number in range(3)}
    assert {path for path, deed in deeds(await apply(stack, wanted)).items() if deed == "delete"} == {
        "many/1",
        "many/2",
    }


async def test_a_rolling_update_may_remove_the_spares_that_it_makes(stoker):
    def wanted(seed):
        rolling = {"rolling_update": {"min_in_service": 2, "max_batch_size": 1}}
        return template(many=group(2, thing(update_replace_value=seed)) | {"update_policy": rolling})

    stack = await stoker.create(wanted("a"))

    assert deeds(await apply(stack, wanted("b"))) == {"many": "update", "many/0": "replace", "many/1": "replace"}


@pytest.mark.parametrize(("changing", "size"), [("value", 2), ("value", 3), ("update_replace_value", 1)])
async def test_a_scaling_group_keeps_to_its_plan_through_batches(stoker, changing, size):
    def files(seed):
        return {"member.yaml": template(a=thing(**{changing: seed}))}

    def wanted(size):
        member = {"type": "member.yaml"}
        sizes, pace = {"min_size": 1, "max_size": 5, "desired_capacity": size}, {"min_in_service": 2}
        return template(many=resource("OS::Heat::AutoScalingGroup", resource=member, rolling_updates=pace, **sizes))

    stack = await stoker.create(wanted(2), files=files("a"))
    before = await objects(stack)

    planned = deeds(await apply(stack, wanted(size), files=files("b")))

    gone = before.items() - (await objects(stack)).items()
    assert {path for path, _ in gone} == {path for path, deed in planned.items() if deed in ("replace", "delete")}


def generated(shape, changes):
    """A template with a nested one and a group of those. Each choice is `shape`'s, unless `changes` overrules it."""

    def pick(options):
        usual = options[int(shape.random() * len(options))]
        return changes.choice(options) if changes.random() < 0.15 else usual

    def resources(prefix, sources):
        made = {}
        for name in (f"{prefix}{number}" for number in range(3)):
            inputs = {key: pick(["a", "b", *sources]) for key in ("value", "update_replace_value")}
            if pick([True] * 5 + [False]):
                made[name] = thing(**inputs)
                sources = [*sources, attr(name, "output"), ref(name)]
        return made, sources

    below, outs = resources("inner", [{"get_param": "given"}])
    first, sources = resources("first", ["a"])
    owners = {
        "nested": resource("inner.yaml", given=pick(sources)),
        "many": group(pick([1, 2, 3]), resource("inner.yaml", given=pick(sources))),
    }
    last, _ = resources("last", [attr("nested", "out"), attr("many", "resource.0.out")])
    return template(**first, **owners, **last), {"inner.yaml": template({"out": pick(outs)}, GIVEN, **below)}


@pytest.mark.parametrize("seed", range(12))
async def test_the_update_does_what_the_plan_said(stoker, seed):
    (old, old_files), (new, files) = (generated(random.Random(seed), random.Random(f"{seed}{side}")) for side in "ab")
    stack = await stoker.create(old, files=old_files)
    before = await objects(stack)

    planned = await apply(stack, new, files=files)

    after, events = await objects(stack), (await stoker.ok("GET", f"{stack.path}/progress"))["events"]
    owners = {event["path"] for event in events if event["of_stack"]}  # they always run, to reach their members
    kept = {path for path in before if before[path] == after.get(path)}
    did = (
        dict.fromkeys(before.keys() & after.keys() - kept, "replace")
        | dict.fromkeys(after.keys() - before.keys(), "create")
        | dict.fromkeys(before.keys() - after.keys(), "delete")
        | dict.fromkeys(kept & {event["path"] for event in events} - owners, "update")
    )
    assert {path: deed for path, deed in deeds(planned).items() if deed != "update" or path not in owners} == did
    assert (await plan(stack, new, files=files))["settled"]
