"""Finding, listing and changing stacks."""

from urllib.parse import quote, urlencode

import pytest

from tests.api.documents import error_of, link, names, template, value

WITH_PARAMETERS = template(
    {"a": value({"get_param": "colour"})},
    parameters={"colour": {"type": "string", "default": "red"}, "size": {"type": "number", "default": 1}},
    outputs={
        "colour": {"value": {"get_attr": ["a", "value"]}, "description": "The colour."},
        "broken": {"value": {"list_join": ["", {"get_attr": ["a", "value"]}]}},
    },
)


async def listed(stoker, **query):
    return names((await stoker.ok("GET", f"/stacks?{urlencode(query, doseq=True)}"))["stacks"])


async def test_a_stack_is_found_by_name_id_or_arn_and_the_query_is_kept(stoker):
    stack = await stoker.create(template(), name="web")
    arn = quote(f"arn:openstack:heat::{stoker.project}:stacks/web/{stack.id}", safe="")
    for path, rest in ("web", ""), (stack.id, ""), (arn, ""), ("web/events?limit=1", "/events?limit=1"):
        found = await stoker.request("GET", f"/stacks/{path}")
        assert (found.status, found.headers["Location"]) == (302, stoker.endpoint + stack.path + rest)
    assert (await stoker.request("GET", f"/stacks/other/{stack.id}")).status == 404


async def test_a_deleted_stack_is_known_only_by_its_id_and_cannot_be_changed(stoker):
    stack = await (await stoker.create(template(), name="web")).delete()
    assert (await stoker.request("GET", "/stacks/web")).status == 404
    assert (await (await stoker.stack(stack.id)).show())["deletion_time"]
    assert (await stack.events())[0]["resource_status"] == "DELETE_COMPLETE"
    assert (await stoker.request("DELETE", stack.path)).status == 404
    assert (await listed(stoker), await listed(stoker, show_deleted=True)) == ([], ["web"])


async def test_another_project_sees_nothing_of_it(stoker):
    stack, other = await stoker.create(template(), name="web"), stoker.as_project()
    for path in stack.path, f"/stacks/{stack.id}", "/stacks/web":
        assert (await other.request("GET", path)).status == 404
    assert await listed(other, id=stack.id) == await listed(other, tenant=stoker.project) == []


async def test_a_name_is_taken_once(stoker):
    await stoker.create(template(), name="web")
    again = await stoker.request("POST", "/stacks", json={"stack_name": "web", "template": template()})
    assert error_of(again) == (409, "StackExists")


async def test_lists_are_filtered(stoker):
    failing = template({"a": {"type": "OS::Heat::TestResource", "properties": {"fail": True}}})
    await stoker.create(failing, name="a", tags="x,y", expect="CREATE_FAILED")
    parent = await stoker.create(template({"c": {"type": "c.yaml"}}), files={"c.yaml": template()}, name="b", tags="y")
    await stoker.create(template(), name="c", tags="hidden")
    child = await parent.child("c")
    for query, expected in [
        ({}, ["b", "a"]),
        ({"show_hidden": True}, ["c", "b", "a"]),
        ({"name": ["a", "z"]}, ["a"]),
        ({"name": "", "limit": ""}, ["b", "a"]),
        ({"id": parent.id}, ["b"]),
        ({"status": "FAILED"}, ["a"]),
        ({"status": "CREATE_COMPLETE"}, ["b"]),
        ({"action": "UPDATE"}, []),
        ({"tags": "x,y"}, ["a"]),
        ({"tags_any": "x,y"}, ["b", "a"]),
        ({"not_tags": "x,y"}, ["b"]),
        ({"not_tags_any": "x,y"}, []),
        ({"show_nested": True, "owner_id": parent.id}, [child.name]),
    ]:
        assert await listed(stoker, **query) == expected, query
    assert (await stoker.stack(child.name)).id == child.id
    assert (await child.show())["parent"] == parent.id
    assert names((await stoker.ok("GET", "/stacks/detail"))["stacks"], "disable_rollback") == [True, True]


async def test_pages_follow_the_order_that_was_asked_for(stoker):
    stacks = {name: await stoker.create(template(), name=name) for name in "bdac"}
    await stacks["d"].patch()
    for order, expected in [
        ("", "cadb"),
        ("sort_dir=asc", "bdac"),
        ("sort_keys=stack_name&sort_dir=asc", "abcd"),
        ("sort_keys=updated_time", "dcab"),
        ("sort_keys=stack_status&sort_keys=stack_name", "dcba"),
    ]:
        seen, url = [], f"/stacks?limit=3&with_count=true&{order}"
        while url:
            page = await stoker.ok("GET", url)
            seen, url = seen + names(page["stacks"]), "links" in page and link(page, "next")
            assert page["count"] == 4
        assert "".join(seen) == expected, order


async def test_each_output_has_its_value_or_its_own_error(stoker):
    stack = await stoker.create(WITH_PARAMETERS)
    colour, broken = (await stack.show())["outputs"]
    assert colour == {"output_key": "colour", "description": "The colour.", "output_value": "red"}
    assert broken["output_value"] is None and broken["output_error"]
    assert "outputs" not in await stack.show(resolve_outputs=False)
    assert (await stoker.ok("GET", f"{stack.path}/outputs/colour"))["output"] == colour
    assert names((await stoker.ok("GET", f"{stack.path}/outputs"))["outputs"], "output_key") == ["colour", "broken"]
    assert (await stoker.request("GET", f"{stack.path}/outputs/absent")).status == 404


async def test_the_error_of_a_nested_output_says_where_it_arose(stoker):
    outer = template({"inner": {"type": "c.yaml"}}, outputs={"o": {"value": {"get_attr": ["inner", "broken"]}}})
    stack = await stoker.create(outer, files={"c.yaml": WITH_PARAMETERS})
    assert (await stack.show())["outputs"][0]["output_error"].startswith("Error in inner output broken: ")


async def test_a_patch_keeps_what_it_leaves_out_and_a_put_does_not(stoker):
    async def state():
        shown = await stack.show()
        return shown["parameters"]["colour"], shown["parameters"]["size"], shown["tags"], shown["timeout_mins"]

    stack = await stoker.create(WITH_PARAMETERS, parameters={"colour": "blue"}, tags="x", timeout_mins=7)
    await stack.patch(parameters={"size": 2})
    assert await state() == ("blue", "2", ["x"], 7)
    await stack.patch(clear_parameters=["colour"], tags="y")
    assert await state() == ("red", "2", ["y"], 7)
    await stack.update(WITH_PARAMETERS)
    assert await state() == ("red", "1", [], 7)


async def test_actions_run_in_turn(stoker):
    stack = await stoker.create(template({"a": value(1)}))
    for action in "suspend", "resume", "check":
        await stack.act(action)
        assert names(await stack.resources(), "resource_status") == [f"{action.upper()}_COMPLETE"]


@pytest.mark.parametrize(
    "body", [None, {}, {"dance": None}, {"suspend": None, "resume": None}, {"cancel_update": None}]
)
async def test_an_action_that_makes_no_sense_is_refused(stoker, body):
    stack = await stoker.create(template())
    assert (await stoker.request("POST", f"{stack.path}/actions", json=body)).status == 400


async def test_a_project_has_a_limit_on_its_stacks(start_stoker):
    stoker, empty = await start_stoker(max_stacks=1), {"heat_template_version": "2021-04-16"}
    await stoker.create(empty)

    assert "STOKER_MAX_STACKS" in await stoker.refusal(empty)
    await stoker.as_project().create(empty)


async def test_a_yaql_output_follows_its_data_and_is_random_each_time_if_it_asks_to_be(stoker):
    def version(number):
        expressions = {"twice": "$.data * 2", "dice": "random()", "loaded": "call('ran' + 'dom', [], {})"}
        data = {"get_attr": ["a", "value"]}
        outputs = {key: {"value": {"yaql": {"expression": each, "data": data}}} for key, each in expressions.items()}
        return template({"a": value(number)}) | {"heat_template_version": "2021-04-16", "outputs": outputs}

    stack = await stoker.create(version(1))
    first, second = await stack.outputs(), await stack.outputs()
    assert (first["twice"], second["twice"]) == (2, 2)
    assert first["dice"] != second["dice"]
    assert first["loaded"] != second["loaded"]
    await stack.update(version(2))
    assert (await stack.outputs())["twice"] == 4
