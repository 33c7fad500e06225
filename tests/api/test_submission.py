"""Where a request's documents may come from besides its body: a URL, a container, or the site."""

import json

import pytest
from aiohttp import web

from stoker.schemas.errors import Unavailable
from tests.api.documents import error_of, names, template, value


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
