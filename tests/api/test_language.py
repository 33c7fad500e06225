"""What the API tells of the language: validation, versions and their functions, and types."""

import pytest

from tests.api.documents import error_of, names, template, value


async def test_validation_describes_parameters_and_places_problems(stoker):
    described = await stoker.ok("POST", "/validate", json={"template": template(parameters={"p": {"type": "number"}})})
    assert described["Parameters"]["p"]["Type"] == "Number"
    text = "heat_template_version: 2021-04-16\nresources:\n  a:\n    type: OS::Heat::Valeu\n"
    refused = await stoker.request("POST", "/validate", json={"template": text})
    (problem,) = refused.json["error"]["problems"]
    assert (refused.status, problem["path"], problem["line"]) == (400, ["resources", "a", "type"], 4)


async def test_versions_and_their_functions_are_listed(stoker):
    versions = (await stoker.ok("GET", "/template_versions"))["template_versions"]
    assert "heat_template_version.2021-04-16" in names(versions, "version")
    path = "/template_versions/heat_template_version.newton/functions"
    for query, has_conditions in ("", False), ("?with_condition_func=true", True):
        functions = names((await stoker.ok("GET", path + query))["template_functions"], "functions")
        assert ("get_attr" in functions, "equals" in functions) == (True, has_conditions)
    assert (await stoker.request("GET", "/template_versions/absent/functions")).status == 404


async def test_types_are_listed_and_described(stoker):
    for pattern in "OS::Heat::Val", ".*::Value$":
        assert await stoker.ok("GET", "/resource_types", params={"name": pattern}) == {
            "resource_types": ["OS::Heat::Value"]
        }
    length = (await stoker.ok("GET", "/resource_types/OS::Heat::RandomString"))["properties"]["length"]
    assert (length["default"], length["constraints"]) == (32, [{"range": {"min": 1, "max": 512}}])
    assert (await stoker.request("GET", "/resource_types/OS::Heat::Absent")).status == 404


async def test_without_a_cloud_only_types_that_need_none_are_offered(start_stoker):
    stoker = await start_stoker(workers=0, cloud=None)
    offered = (await stoker.ok("GET", "/resource_types"))["resource_types"]
    assert "OS::Heat::Value" in offered and "OS::Neutron::Net" not in offered
    assert error_of(await stoker.request("GET", "/resource_types/OS::Neutron::Net")) == (400, "ResourceTypeUnavailable")
    body = {"template": template({"a": {"type": "OS::Neutron::Net"}})}
    assert (await stoker.request("POST", "/validate", json=body)).status == 400
    assert (await stoker.request("POST", "/validate?ignore_errors=99001", json=body)).status == 200


@pytest.mark.parametrize("form", ["hot", "cfn"])
async def test_the_template_of_a_type_makes_a_stack(stoker, form):
    generated = await stoker.ok("GET", f"/resource_types/OS::Heat::RandomString/template?template_type={form}")
    parameters = {"length": 9, "salt": "x", "character_sequences": []}
    stack = await stoker.create(generated, parameters=parameters)
    assert len((await stack.outputs())["value"]) == 9


async def test_oddities_that_heat_lets_pass_are_no_obstacle(stoker):
    outputs = {
        "dropped function in a condition": {"if": [{"equals": [{"Ref": "host"}, "a.1"]}, "called", "data"]},
        "null in a path": {"get_attr": ["held", "value", None]},
        "relative name that ends in digits": {"get_param": "host"},
    }
    given = template(
        {"held": value({"a": 1})},
        parameters={"host": {"type": "string", "constraints": [{"custom_constraint": "dns_name"}]}},
        outputs={name: {"value": expression} for name, expression in outputs.items()},
    )
    body = {"files": {"env.yaml": "parameters: []"}, "environment_files": ["env.yaml"]}
    stack = await stoker.create(given, parameters={"host": "a.1"}, **body)
    assert await stack.outputs() == dict(zip(outputs, ["data", None, "a.1"], strict=True))
    assert "not a DNS name" in await stoker.refusal(given, parameters={"host": "a.1."})


async def test_a_bad_port_of_a_url_is_called_a_port(stoker):
    assert "The port must be an integer" in await stoker.refusal(template({"url": value({"make_url": {"port": ""}})}))


async def test_an_empty_map_is_an_empty_list_of_members(stoker):
    outputs = {"it": {"value": {"Fn::MemberListToMap": ["Name", "Value", {}]}}}
    stack = await stoker.create({"heat_template_version": "2013-05-23", "outputs": outputs})
    assert await stack.outputs() == {"it": {}}
