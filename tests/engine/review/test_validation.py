"""What is refused before anything is created, and in what words."""

import json

import pytest

from stoker.engine.language import UNBUILT
from stoker.engine.review.description import describe
from stoker.schemas.errors import Forbidden
from tests.support.language import NOTHING, blueprint_of, hot, refusal, validated, value

MISTAKES = """\
heat_template_version: 2021-04-16
parameters:
  size: {type: numbr}
resources:
  first:
    type: OS::Heat::Valu
  second:
    type: OS::Heat::RandomString
    depend_on: first
    properties:
      lenght: 3
      salt:
        list_join:
          - ""
          - [{get_resource: frist}]
outputs:
  text:
    value: {get_attr: [second, valu]}
"""
SECRET = {"secret": {"type": "string", "hidden": True}}


def files(**templates):
    return {f"{name}.yaml": json.dumps(template) for name, template in templates.items()}


def group(count, member, **properties):
    definition = {"type": member, "properties": properties}
    return {"type": "OS::Heat::ResourceGroup", "properties": {"count": count, "resource_def": definition}}


def port_on(network):
    return hot(resources={"port": {"type": "OS::Neutron::Port", "properties": {"network": network}}})


async def test_all_mistakes_are_reported_at_once_each_with_its_line_and_a_suggestion():
    problems = (await refusal(MISTAKES)).problems
    assert sorted((problem.line, problem.cause.rpartition("Did you mean ")[2]) for problem in problems) == [
        (3, '"number"?'),
        (6, '"OS::Heat::Value"?'),
        (9, '"depends_on"?'),
        (11, '"length"?'),
        (15, '"first"?'),
        (18, '"value"?'),
    ]


@pytest.mark.parametrize(
    ("template", "kind", "words"),
    [
        ({}, "InvalidTemplateVersion", "Template format version not found"),
        (hot("2099-01-01"), "InvalidTemplateVersion", "The template version is invalid"),
        (hot("2015-10-15", conditions={}), "InvalidTemplateSection", "needs version 2016-10-14"),
        (hot(parameter_groups=[{"parameters": ["x"]}]), "StackValidationFailed", "no parameter x"),
        (hot(conditions={"unused": "absent"}), "StackValidationFailed", "Invalid condition 'absent'"),
        (hot(resources={"a/b": NOTHING}), "StackValidationFailed", 'may not contain "/"'),
        (hot(resources={"off": {"condition": False}}), "StackValidationFailed", 'needs a "type"'),
        (hot(resources={"a": value(1, update_policy={"x": 1})}), "StackValidationFailed", "Unknown Property x"),
        (hot(resources={"a": value(1, deletion_policy="Snapshot")}), "StackValidationFailed", "not supported"),
        (hot(resources={"a": {"type": "absent.yaml"}}), "StackValidationFailed", 'not among the "files"'),
        (hot(resources={"a": {"type": "OS::Quantum::Pool"}}), "StackValidationFailed", "Pool) is retired"),
        (hot(resources={"a": {"type": "OS::Neutron::Net"}}), "ResourceTypeUnavailable", 'no "network" service'),
        (hot(outputs={"a": {"description": "x"}}), "StackValidationFailed", 'with a "value" key'),
        (
            hot(resources={"a": value({"get_param": "x"})}),
            "StackValidationFailed",
            "Property error: : resources.a.properties.value: : The Parameter (x) was not provided.",
        ),
        (
            hot(resources={"off": value(1, condition=False), "a": value({"get_resource": "off"})}),
            "InvalidTemplateReference",
            "condition is false",
        ),
        (
            hot(resources={"a": value({"get_resource": "b"}), "b": value(1, depends_on="a")}),
            "CircularDependencyException",
            "Circular Dependency Found: a -> b -> a",
        ),
    ],
)
async def test_a_refusal_has_the_kind_that_clients_know(template, kind, words):
    error = await refusal(template)
    assert (error.kind, words in str(error)) == (kind, True), error


@pytest.mark.parametrize("expression", [{"get_resource": "absent"}, {"digest": "a"}, {"map_replace": 1}])
async def test_some_broken_outputs_do_not_stop_a_stack(expression):
    assert list((await validated(hot(outputs={"it": {"value": expression}}))).outputs) == ["it"]


async def test_an_output_may_have_keys_of_its_own():
    blueprint = await validated(hot(outputs={"it": {"value": 1, "label": "One"}}))
    assert blueprint.output("it", UNBUILT).value == 1


async def test_a_nested_problem_names_its_file_and_the_way_there_unless_the_group_is_empty():
    child = files(child=hot(resources={"random": {"type": "OS::Heat::RandomString", "properties": {"length": "BAD"}}}))
    await validated(hot(resources={"all": group(0, "child.yaml")}), files=child)
    assert str(await refusal(hot(resources={"all": group(2, "child.yaml")}), files=child)) == (
        "child.yaml, resources.all<nested_stack>.resources.0<child.yaml>.resources.random: : "
        "Value 'BAD' is not an integer. (at properties.length)"
    )


@pytest.mark.parametrize(
    "resource",
    [
        {"type": "OS::Heat::RandomString", "properties": {"length": {"get_param": "secret"}}},
        value({"map_merge": [{"get_param": "secret"}]}),
        value({"get_param": [{"get_param": "secret"}]}),
        value({"get_resource": {"get_param": "secret"}}),
        value({"get_attr": ["other", {"get_param": "secret"}]}),
        value({"yaql": {"expression": "int($.data)", "data": {"get_param": "secret"}}}),
        value(1, condition={"not": {"get_param": "secret"}}),
        value(1, deletion_policy={"get_param": "secret"}),
        {"type": "child.yaml", "properties": {"text": {"get_param": "secret"}}},
        group(1, "OS::Heat::RandomString", length={"get_param": "secret"}),
    ],
)
async def test_no_refusal_echoes_a_hidden_value(resource):
    child = hot(parameters={"text": {"type": "string", "constraints": [{"allowed_values": ["x"]}]}})
    template = hot(parameters=SECRET, resources={"it": resource, "other": value(1)})
    message = str(await refusal(template, parameters={"secret": "s3cret"}, files=files(child=child)))
    assert "s3cret" not in message and "******" in message


async def test_a_flood_of_mistakes_is_cut_short():
    template = hot(resources={f"r{number}": value({"get_resource": "absent"}) for number in range(300)})
    assert len((await refusal(template)).problems) == 100


async def test_a_template_that_includes_itself_is_refused_at_once():
    wide = hot(resources={f"copy{number}": {"type": "self.yaml"} for number in range(50)})
    assert "Recursion depth exceeds 10" in str(await refusal(wide, files=files(self=wide)))


async def test_a_group_counts_as_all_its_members():
    child = files(child=hot(resources={"a": NOTHING, "b": NOTHING}))
    await validated(hot(resources={"all": group(3, "child.yaml")}), files=child, limits={"max_resources": 10})
    error = await refusal(hot(resources={"all": group(4, "child.yaml")}), files=child, limits={"max_resources": 10})
    assert "Maximum resources per stack exceeded" in str(error)


async def test_permission_comes_before_any_other_problem_and_sees_through_aliases():
    def permit(kind):
        raise Forbidden(kind)

    template = hot(parameters={"missing": {"type": "string"}}, resources={"it": {"type": "My::Type"}})
    environment = {"resource_registry": {"My::Type": "OS::Nova::Flavor"}}
    error = await refusal(template, environment=environment, options={"permit": permit})
    assert (error.kind, str(error)) == ("Forbidden", "OS::Nova::Flavor")


async def test_an_immutable_parameter_keeps_its_value():
    template = hot(parameters={"size": {"type": "number", "immutable": True}})
    options = {"previous": blueprint_of(template, parameters={"size": 1})}
    await validated(template, parameters={"size": "1"}, options=options)
    error = await refusal(template, parameters={"size": 2}, options=options)
    assert str(error) == "The following parameters are immutable and may not be updated: size"


async def test_one_resources_template_must_fit_the_general_one():
    registry = {"My::Type": "general.yaml", "resources": {"it": {"My::Type": "special.yaml"}}}
    error = await refusal(
        hot(resources={"it": {"type": "My::Type"}}),
        environment={"resource_registry": registry},
        files=files(general=hot(outputs={"url": {"value": 1}}), special=hot()),
    )
    assert str(error) == "Attribute url for facade My::Type missing in provider"


async def test_a_template_alone_needs_no_values_and_can_describe_its_children():
    template = hot(
        parameters={"name": {"type": "string"}},
        conditions={"named": {"equals": [{"get_param": "name"}, "x"]}},
        resources={"it": {"type": "child.yaml", "condition": "named"}},
    )
    child = files(child=hot(description="Inner", parameters={"size": {"type": "number"}}))
    described = describe(await validated(template, files=child, options={"template_only": True}), show_nested=True)
    nested = described["NestedParameters"]["it"]
    assert (nested["Type"], nested["Description"], list(nested["Parameters"])) == ("child.yaml", "Inner", ["size"])


async def test_names_are_looked_up_unless_the_stack_already_had_them(cloud, names):
    await validated(port_on(names.network), cloud=cloud)
    error = await refusal(port_on("no-such-network"), cloud=cloud)
    assert error.problems[0].path == ("resources", "port", "properties", "network")
    await validated(
        port_on("no-such-network"), cloud=cloud, options={"previous": blueprint_of(port_on("no-such-network"))}
    )


async def test_a_nested_stack_may_name_what_is_built_before_it(cloud):
    resources = {
        "net": {"type": "OS::Neutron::Net", "properties": {"name": "made-later"}},
        "child": {"type": "child.yaml", "depends_on": "net"},
    }
    blueprint = await validated(hot(resources=resources), files=files(child=port_on("made-later")), cloud=cloud)
    assert list(blueprint.requires("child")) == ["net"]


async def test_a_parameters_custom_constraint_asks_the_cloud(cloud, names):
    def checked_by(kind):
        return hot(parameters={"it": {"type": "string", "constraints": [{"custom_constraint": kind}]}})

    await validated(checked_by("nova.flavor"), parameters={"it": names.flavor}, cloud=cloud)
    assert "could not be found" in str(await refusal(checked_by("nova.flavor"), parameters={"it": "x"}, cloud=cloud))
    assert '"nova.taste" not found' in str(await refusal(checked_by("nova.taste"), parameters={"it": "x"}, cloud=cloud))


async def test_the_availability_zones_are_kept_with_the_goal(cloud):
    blueprint = await validated(hot("2013-05-23", outputs={"zones": {"value": {"Fn::GetAZs": ""}}}), cloud=cloud)
    assert "nova" in blueprint.output("zones", UNBUILT).value
