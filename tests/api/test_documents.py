"""A stack's template, environment and files, as the API shows them."""

import json

import pytest

from tests.api.documents import link, template, value

SECRET = "the-marker-of-a-secret"


async def test_documents_come_back_as_they_were_given(stoker):
    given = template({"a": value({"get_file": "note"})}, parameters={"p": {"type": "string"}})
    stack = await stoker.create(given, files={"note": "hello"}, environment={"parameters": {"p": "x"}})
    assert await stoker.ok("GET", f"{stack.path}/template") == given
    assert await stoker.ok("GET", f"{stack.path}/files") == {"note": "hello"}
    assert (await stoker.ok("GET", f"{stack.path}/environment"))["parameters"] == {"p": "x"}


@pytest.mark.parametrize("section", ["parameters", "parameter_defaults"])
async def test_a_hidden_value_is_in_no_view_of_any_stack_in_the_tree(stoker, section):
    member = {"type": "member.yaml", "properties": {"word": {"get_param": "password"}}}
    group = {"type": "OS::Heat::ResourceGroup", "properties": {"count": 1, "resource_def": member}}
    inner = template(
        {"a": {"type": "OS::Heat::None", "properties": {"it": {"get_param": "word"}}}},
        parameters={"word": {"type": "string"}},
    )
    await stoker.create(
        template({"group": group}, parameters={"password": {"type": "string", "hidden": True}}),
        files={"member.yaml": json.dumps(inner), "env.yaml": f"{section}: {{password: {SECRET}}}"},
        environment_files=["env.yaml"],
    )
    stacks = (await stoker.ok("GET", "/stacks?show_nested=true"))["stacks"]
    assert len(stacks) == 3
    for url in (link(stack, "self") for stack in stacks):
        events = [link(event, "self") for event in (await stoker.ok("GET", f"{url}/events"))["events"]]
        parts = ["", "/template", "/environment", "/files", "/resources?with_detail=true"]
        for view in *(url + part for part in parts), *events:
            assert SECRET not in json.dumps(await stoker.ok("GET", view)), view
