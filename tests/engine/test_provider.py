"""A template file as a resource type, in running stacks."""

import json

import pytest

from tests.support.language import hot, value


def outputs(**expressions):
    return {name: {"value": expression} for name, expression in expressions.items()}


async def test_properties_become_parameters_and_outputs_become_attributes(stoker):
    child = hot(
        parameters={"names": {"type": "comma_delimited_list"}, "size": {"type": "number", "default": 3}},
        resources={"inner": value({"deep": [{"get_param": "size"}]})},
        outputs=outputs(names={"get_param": "names"}),
    )
    template = hot(
        resources={"it": {"type": "child.yaml", "properties": {"names": ["a,b", None], "size": None}}},
        outputs=outputs(
            everything={"get_attr": ["it"]},
            part={"get_attr": ["it", "names", 1]},
            inside={"get_attr": ["it", "resource.inner.value", "deep", 0]},
            reference={"get_resource": "it"},
        ),
    )
    stack = await stoker.create(template, files={"child.yaml": json.dumps(child)})
    nested = await stack.child("it")
    assert await stack.outputs() == {
        "everything": {"names": ["a", "b", ""]},
        "part": "b",
        "inside": 0,
        "reference": f"arn:openstack:heat::{stoker.project}:stacks/{nested.name}/{nested.id}",
    }


async def test_a_provider_wraps_the_type_that_it_overrides_and_survives_a_new_file_name(stoker):
    wrapper = hot(
        resources={"real": {"type": "OS::Heat::RandomString"}},
        outputs={"OS::stack_id": {"value": {"list_join": ["", ["wrapped-", {"get_attr": ["real", "value"]}]]}}},
    )
    template = hot(resources={"it": {"type": "OS::Heat::RandomString"}}, outputs=outputs(id={"get_resource": "it"}))

    def in_file(name):
        return {
            "files": {name: json.dumps(wrapper)},
            "environment": {"resource_registry": {"OS::Heat::RandomString": name}},
        }

    stack = await stoker.create(template, **in_file("old.yaml"))
    before = await stack.outputs()
    await stack.update(template, **in_file("new.yaml"))
    assert before["id"].startswith("wrapped-")
    assert await stack.outputs() == before


@pytest.mark.parametrize(
    ("attribute", "error"),
    [("absent", "The Referenced Attribute (it absent) is incorrect."), ("resource.absent", "has no resource absent")],
)
async def test_what_the_child_lacks_spoils_only_the_output_that_reads_it(stoker, attribute, error):
    template = hot(
        resources={"it": {"type": "child.yaml"}}, outputs=outputs(bad={"get_attr": ["it", attribute]}, good=1)
    )
    stack = await stoker.create(template, files={"child.yaml": json.dumps(hot())})
    shown = {output["output_key"]: output for output in (await stack.show())["outputs"]}
    assert error in shown["bad"]["output_error"]
    assert shown["good"]["output_value"] == 1
