"""What a stack shows of its resources and its history."""

import uuid

from tests.api.documents import error_of, link, names, template, value

LEAF = template({"leaf": value(1)})
FILES = {"leaf.yaml": LEAF, "branch.yaml": template({"branch": {"type": "leaf.yaml"}})}
TREE = template({"a b": value("é"), "trunk": {"type": "branch.yaml", "depends_on": "a b"}})


async def test_resources_are_listed_to_the_depth_that_is_asked_for(stoker):
    stack = await stoker.create(TREE, files=FILES)
    assert names(await stack.resources(), "resource_name") == ["a b", "trunk"]
    assert names(await stack.resources(1), "resource_name") == ["a b", "trunk", "branch"]
    first, trunk, branch, leaf = await stack.resources(99)
    assert (branch["parent_resource"], leaf["parent_resource"]) == ("trunk", "branch")
    assert link(trunk, "nested") == link(branch, "stack")
    assert (await stoker.ok("GET", link(first, "self")))["resource"] == first | {
        "description": "",
        "attributes": {"value": "é"},
    }


async def test_a_filter_keeps_what_requires_a_resource(stoker):
    stack = await stoker.create(TREE, files=FILES)
    (first,) = await stack.resources(name="a b", status="COMPLETE", with_detail=True)
    assert (first["required_by"], first["attributes"]) == (["trunk"], {"value": "é"})
    assert names(await stack.resources(2, type="OS::Heat::Value"), "resource_name") == ["a b", "leaf"]
    assert await stack.resources(action="DELETE") == []
    assert (await stoker.request("GET", f"{stack.path}/resources?colour=red")).status == 400
    assert error_of(await stoker.request("GET", f"{stack.path}/resources/absent")) == (404, "ResourceNotFound")


async def test_a_replaced_resource_is_listed_until_it_is_gone(stoker):
    def version(mark, fail):
        return template({"a": {"type": "OS::Heat::TestResource", "properties": {"update_replace_value": mark, **fail}}})

    stack = await stoker.create(version("1", {}))
    old_id = await stack.physical_id("a")
    await stack.update(version("2", {"fail": True}), expect="UPDATE_FAILED")
    old, new = await stack.resources()
    assert (old["physical_resource_id"], old["outgoing"], "outgoing" in new) == (old_id, True, False)
    await stack.update(version("3", {}))
    assert len(await stack.resources()) == 1


async def test_a_resource_is_marked_unhealthy_by_name_or_by_id(stoker):
    stack = await stoker.create(template({"a": value(1, metadata={"k": "v"})}))
    await stack.mark_unhealthy(await stack.physical_id("a"))
    assert (await stack.resource("a"))["resource_status"] == "CHECK_FAILED"
    await stack.mark_unhealthy("a", False)
    assert (await stack.resource("a"))["resource_status"] == "CHECK_COMPLETE"
    assert await stack.metadata("a") == {"k": "v"}
    for body in {}, {"mark_unhealthy": True, "colour": "red"}:
        assert (await stoker.request("PATCH", f"{stack.path}/resources/a", json=body)).status == 400


async def test_pages_of_events_join_up_in_both_directions_at_any_depth(stoker):
    stack = await stoker.create(TREE, files=FILES)
    for depth, count in (0, 6), (1, 10), (2, 14):
        forwards = await stack.events(nested_depth=depth, sort_dir="asc")
        assert len(forwards) == count
        assert (forwards[-1]["physical_resource_id"], forwards[-1]["resource_status"]) == (stack.id, "CREATE_COMPLETE")
        for direction, expected in ("asc", forwards), ("desc", forwards[::-1]):
            seen, query = [], {"nested_depth": depth, "sort_dir": direction, "limit": 4}
            while page := await stack.events(**query):
                seen, query["marker"] = seen + page, page[-1]["id"]
            assert seen == expected
    assert {link(event, "root_stack") for event in forwards} == {stoker.endpoint + stack.path}
    assert {uuid.UUID(event["id"]).variant for event in forwards} == {uuid.RFC_4122}
    trunk = await stack.child("trunk")
    below = await trunk.events(nested_depth=1)
    assert len(below) == 8
    assert await trunk.events(nested_depth=1, marker=below[1]["id"], limit=3) == below[2:5]
    by_type = await trunk.events(nested_depth=1, sort_keys="resource_type")
    assert await trunk.events(nested_depth=1, sort_keys="resource_type", marker=by_type[1]["id"]) == by_type[2:]


async def test_failures_are_found_at_any_depth(stoker):
    broken = template({"leaf": {"type": "OS::Heat::TestResource", "properties": {"fail": True}}})
    stack = await stoker.create(TREE, files=FILES | {"leaf.yaml": broken}, expect="CREATE_FAILED")
    for each, depth, count in (stack, 0, 2), (stack, 2, 6), (await stack.child("trunk"), 1, 4):
        everything = await each.events(nested_depth=depth)
        failures = [event for event in everything if event["resource_status"] == "CREATE_FAILED"]
        assert len(failures) == count
        for status in "FAILED", "CREATE_FAILED":
            assert await each.events(nested_depth=depth, resource_status=status) == failures
    assert await stack.events(resource_status="UPDATE_FAILED") == []
    both = await stoker.ok("GET", f"{stack.path}/events?resource_status=FAILED&resource_status=COMPLETE")
    assert len(both["events"]) == 3


async def test_events_are_filtered_sorted_and_shown(stoker):
    stack = await stoker.create(TREE, files=FILES)
    (done,) = await stack.events(resource_type="OS::Heat::Value", resource_status="COMPLETE")
    shown = (await stoker.ok("GET", link(done, "self")))["event"]
    assert (shown["resource_type"], shown["resource_properties"]["value"]) == ("OS::Heat::Value", "é")
    assert (await stoker.ok("GET", link(done, "resource") + "/events?limit=1"))["events"] == [done]
    by_type = await stack.events(sort_keys="resource_type", sort_dir="asc")
    assert by_type[3] == done
    assert await stack.events(sort_keys="resource_type", sort_dir="asc", marker=done["id"]) == by_type[4:]
    for path in "absent/events", f"trunk/events/{done['id']}", "trunk/events/1":
        assert (await stoker.request("GET", f"{stack.path}/resources/{path}")).status == 404
