"""Templates, environments, files and types, as the API takes and shows them."""

import json

import pytest
from aiohttp import web

from stoker.schemas.errors import Unavailable
from tests.api.documents import error_of, link, names, template, value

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


@pytest.fixture
async def site():
    """A web server on loopback: its address, what it serves, and what it was asked for."""
    pages, asked = {}, []

    async def serve(request):
        asked.append(request.path)
        return web.json_response(pages[request.path]) if request.path in pages else web.Response(status=404)

    runner = web.ServerRunner(web.Server(serve))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    yield f"http://127.0.0.1:{runner.addresses[0][1]}", pages, asked
    await runner.cleanup()


async def test_templates_are_fetched_once_and_only_from_allowed_networks(stoker, start_stoker, site):
    url, pages, asked = site
    pages["/top.yaml"] = template({"a": {"type": f"{url}/middle.yaml"}}, description=f"See {url}/manual.yaml")
    pages["/middle.yaml"] = template({"b": {"type": "My::Leaf"}})
    pages["/leaf.yaml"] = template({"c": value(1)})
    body = {"template_url": f"{url}/top.yaml", "environment": {"resource_registry": {"My::Leaf": f"{url}/leaf.yaml"}}}

    assert "STOKER_FETCH_NETWORKS" in await stoker.refusal(None, **body)
    assert "STOKER_FETCH_NETWORKS" in await stoker.refusal(pages["/top.yaml"])
    assert asked == []

    allowed = await start_stoker(fetch_networks=["127.0.0.1/32"])
    stack = await (await allowed.create(None, **body)).patch()
    assert names(await stack.resources(2), "resource_name") == ["a", "b", "c"]
    assert sorted(asked) == ["/leaf.yaml", "/middle.yaml", "/top.yaml"]


async def test_a_local_file_is_never_read(stoker, tmp_path):
    (tmp_path / "own.yaml").write_text(json.dumps(template()))
    url = (tmp_path / "own.yaml").as_uri()
    assert "scheme" in await stoker.refusal(None, template_url=url)
    assert "not among" in await stoker.refusal(template({"a": {"type": url}}))


async def test_files_may_come_from_a_container(stoker, cloud, sandbox):
    container = f"files-{stoker.project}"
    await cloud.put("object-store", f"/{container}")
    for name, text in ("parts/leaf.yaml", json.dumps(template({"a": value(1)}))), ("note", '{"b":1}'):
        await cloud.put("object-store", f"/{container}/{name}", text.encode())
    top = template({"leaf": {"type": "parts/leaf.yaml"}}, outputs={"note": {"value": {"get_file": "note"}}})
    assert await (await stoker.create(top, files_container=container)).outputs() == {"note": '{"b":1}'}
    absent = await stoker.request("POST", "/validate", json={"template": top, "files_container": "absent"})
    assert error_of(absent) == (404, "NotFound")


async def test_the_sites_environments_apply_and_a_faulty_one_stops_the_start(start_stoker, tmp_path):
    for name, text in ("good", "resource_registry: {Site::Thing: OS::Heat::None}"), ("bad", "colour: red"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "site.yaml").write_text(text)
    stoker = await start_stoker(workers=0, environment_dir=tmp_path / "good")
    await stoker.ok("POST", "/validate", json={"template": template({"a": {"type": "Site::Thing"}})})
    with pytest.raises(Unavailable, match=r"STOKER_ENVIRONMENT_DIR: site\.yaml"):
        await start_stoker(workers=0, environment_dir=tmp_path / "bad")
