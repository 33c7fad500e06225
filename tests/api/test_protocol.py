"""What holds for every request, whichever route it takes."""

import asyncio
import re

import pytest

from stoker.api.pacing import AT_ONCE
from stoker.schemas.errors import Unavailable
from tests.api.documents import error_of, link, template
from tests.support.proxy import Proxy
from tests.support.waiting import eventually


async def test_the_root_and_the_probes_need_no_token(stoker):
    versions = await stoker.request("GET", "/", token=False)
    assert versions.status == 300
    assert link(versions.json["versions"][0], "self") == f"{stoker.url}/v1/"
    assert (await stoker.request("GET", "/healthz", token=False)).status == 200
    assert (await stoker.request("GET", "/readyz", token=False)).json == {"database": True, "broker": True}


@pytest.mark.parametrize("token", [False, "wrong", "naïve"])
async def test_anything_else_needs_the_token(stoker, token):
    assert error_of(await stoker.request("GET", "/stacks", token=token)) == (401, "HTTPUnauthorized")


async def test_there_is_no_mode_without_authentication(start_stoker):
    with pytest.raises(Unavailable, match="STOKER_TOKEN"):
        await start_stoker(workers=0, token=None)


async def test_an_error_has_heats_shape_and_an_id(stoker):
    response = await stoker.request("GET", "/stacks/absent")
    assert (response.json["code"], response.json["title"]) == (404, "Not Found")
    assert response.json["error"] == {
        "type": "EntityNotFound",
        "message": "The Stack (absent) could not be found.",
        "traceback": None,
    }
    assert re.fullmatch(r"req-[0-9a-f-]{36}", response.headers["X-OpenStack-Request-Id"])


async def test_a_path_says_which_methods_it_takes(stoker):
    options = await stoker.request("OPTIONS", "/stacks")
    assert (options.status, options.headers["Allow"]) == (204, "GET,POST")
    assert error_of(await stoker.request("DELETE", "/stacks")) == (405, "HTTPMethodNotAllowed")
    assert error_of(await stoker.request("GET", "/nowhere")) == (404, "HTTPNotFound")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{oops", "not valid JSON"),
        (b"[1]", "must be a JSON object"),
        (b"[" * 5000, "not valid JSON"),
        (b'{"stack_name": "\\ud800"}', "not valid JSON"),
        (b"", "No stack name"),
        (b'{"stack_name": "a"}', "No template"),
        (b'{"stack_name": "a", "converge": true}', "converge"),
        (b'{"stack_name": "a", "timeout_mins": -1}', "timeout_mins"),
        (b'{"stack_name": "a", "parameters": "x"}', "parameters"),
        (b'{"stack_name": "a", "tags": "%s"}' % (b"t" * 81), "tags"),
        (b'{"stack_name": "a", "template": 5}', "template"),
    ],
)
async def test_a_malformed_body_is_refused_with_its_cause(stoker, body, cause):
    response = await stoker.request("POST", "/stacks", data=body)
    assert response.status == 400
    assert cause in response.json["error"]["message"]


@pytest.mark.parametrize("path", ["/stacks?limit=x", "/stacks?show_deleted=x", "/stacks?sort_dir=up", "/stacks/a%00"])
async def test_a_malformed_address_is_refused(stoker, path):
    assert error_of(await stoker.request("GET", path)) == (400, "HTTPBadRequest")


async def test_a_body_over_the_limit_is_refused_whether_or_not_it_declares_its_length(start_stoker):
    stoker = await start_stoker(workers=0, max_request_bytes=1000)

    async def chunks():
        for _ in range(3):
            yield b" " * 500

    for body in b" " * 1001, chunks():
        response = await stoker.request("POST", "/validate", data=body)
        assert error_of(response) == (400, "RequestLimitExceeded")
        assert "STOKER_MAX_REQUEST_BYTES" in response.json["error"]["message"]


async def test_trouble_with_the_database_reveals_nothing(start_stoker, database_url):
    async with Proxy(database_url) as proxy:
        stoker = await start_stoker(workers=0, database_url=proxy.url)
        proxy.cut()
        assert error_of(await stoker.request("GET", "/stacks")) == (503, "HTTPServiceUnavailable")
        assert (await stoker.request("GET", "/readyz")).status == 503
        assert (await stoker.request("GET", "/healthz")).status == 200
        await proxy.mend()
        assert await eventually(lambda: stoker.ok("GET", "/stacks")) == {"stacks": []}

        await stoker.engine.database.pool.execute("ALTER TABLE stacks RENAME TO mislaid")
        broken = await stoker.request("GET", "/stacks")
        assert error_of(broken) == (500, "InternalError")
        assert "stacks" not in broken.text


@pytest.mark.parametrize(
    ("headers", "root"),
    [
        ({"Forwarded": 'for=192.0.2.1;proto=https;host="api.example:8443", proto=http'}, "https://api.example:8443"),
        (
            {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "api.example", "X-Forwarded-Prefix": "/heat/"},
            "https://api.example/heat",
        ),
    ],
)
async def test_links_follow_a_proxy_only_if_it_is_trusted(stoker, start_stoker, headers, root):
    behind = await start_stoker(workers=0, trusted_proxies=["127.0.0.0/8"])
    for client, expected in (behind, root), (stoker, stoker.url):
        stack = await client.create(template(), name="a", expect=None)
        found = await client.request("GET", "/stacks/a", headers=headers)
        assert found.headers["Location"] == f"{expected}/v1/{client.project}{stack.path}"


@pytest.mark.filterwarnings("error")
async def test_the_openapi_document_describes_queries_and_bodies(stoker):
    answer = await stoker.request("GET", f"{stoker.url}/openapi.json")
    paths, models = answer.json["paths"], answer.json["components"]["schemas"]
    assert set(re.findall(r'"\$ref":"([^"]+)', answer.text)) == {f"#/components/schemas/{name}" for name in models}
    assert [each["name"] for each in paths["/v1/signal/{arn}"]["post"]["parameters"]] == ["arn"]
    stacks = paths["/v1/{project}/stacks"]
    assert {"project", "limit", "tags_any"} <= {each["name"] for each in stacks["get"]["parameters"]}
    assert "template_url" in stacks["post"]["requestBody"]["content"]["application/json"]["schema"]["properties"]
    assert stacks["post"]["x-policy-rule"] == "stacks:create"
    assert set(paths["/v1/{project}/stacks/{stack_name}/{stack_id}"]) == {"get", "put", "patch", "delete"}


async def test_workers_are_listed_while_they_run(start_stoker):
    stoker = await start_stoker(workers=2)

    async def both():
        services = (await stoker.ok("GET", "/services"))["services"]
        return len(services) == 2 and services

    assert {(each["binary"], each["status"]) for each in await eventually(both)} == {("stoker-worker", "up")}
    assert (await stoker.ok("GET", "/build_info"))["api"]["revision"]


async def test_an_arn_stands_for_a_stack_anywhere_in_a_path(stoker):
    made = {"heat_template_version": "2021-04-16", "resources": {"a": {"type": "OS::Heat::None"}}}
    stack = await stoker.create(made)

    arn = f"arn:openstack:heat::{stoker.project}:stacks/{stack.name}/{stack.id}"

    assert (await stoker.ok("GET", f"/stacks/{arn}/resources/a"))["resource"]["resource_name"] == "a"


async def test_requests_that_hang_keep_no_later_one_of_their_project_in_line(stoker, sandbox):
    def preview(**sections):
        return stoker.request("POST", "/stacks/preview", json={"stack_name": "one", "template": template(**sections)})

    lookups = sandbox.hold("GET", "/networks", times=None)
    network = {"type": "string", "default": "public", "constraints": [{"custom_constraint": "neutron.network"}]}
    hanging = [asyncio.create_task(preview(parameters={"network": network})) for _ in range(3 * AT_ONCE)]
    await lookups.reached.wait()

    assert (await preview()).status == 200

    assert not any(each.done() for each in hanging)
    lookups.release()
    assert {reply.status for reply in await asyncio.gather(*hanging)} == {200}
