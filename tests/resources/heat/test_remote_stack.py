"""Two Stokers: the first makes stacks on the second, which the catalog lists in the region Far."""

import json
from types import SimpleNamespace

import pytest
from aiohttp import web

from tests.support.groups import heat
from tests.support.stories import hot


@pytest.fixture
async def regions(start_stoker, sandbox, http):
    far = await start_stoker(auth="keystone")
    regions = SimpleNamespace(far=far, creates=0, replies_to_lose=0)

    async def relay(request):
        headers = {name: request.headers[name] for name in ("X-Auth-Token", "Content-Type") if name in request.headers}
        body = await request.read() or None
        async with http.request(request.method, far.url + request.path_qs, data=body, headers=headers) as reply:
            answer = web.Response(status=reply.status, body=await reply.read(), content_type="application/json")
        if request.method == "POST" and request.path.endswith("/stacks"):
            regions.creates += 1
            if regions.creates <= regions.replies_to_lose:
                request.transport.abort()
        return answer

    runner = web.ServerRunner(web.Server(relay, access_log=None), shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    root = f"http://127.0.0.1:{runner.addresses[0][1]}"
    url = f"{root}/v1/{far.project}"
    tables = sandbox.world.tables
    tables["services"]["far"] = {"id": "far", "type": "orchestration", "name": "stoker"}
    for region in "Far", sandbox.clouds_entry()["region_name"]:
        entry = {"id": region, "service_id": "far", "interface": "public", "url": url, "region_id": region}
        tables["endpoints"][region] = entry
    regions.near = await start_stoker(fetch_networks=["127.0.0.0/8"])
    yield regions
    await regions.near.clear_away(5)
    del tables["services"]["far"], tables["endpoints"]["Far"], tables["endpoints"][region]
    await runner.cleanup()


def remote(region="Far", value="x", inner=None, **context):
    inner = inner or hot(
        {"said": ["it", "said"]}, it={"type": "inner.yaml", "properties": {"word": {"get_param": "word"}}}
    )
    text = json.dumps(inner | {"parameters": {"word": {"type": "string"}}})
    stack = heat("Stack", context={"region_name": region, **context}, template=text, parameters={"word": value})
    return hot({"outputs": ["remote", "outputs"]}, remote=stack)


def files(**properties):
    inner = hot({"said": ["t", "output"]}, t=heat("TestResource", **{"value": {"get_param": "word"}} | properties))
    return {"inner.yaml": json.dumps(inner | {"parameters": {"word": {"type": "string"}}})}


async def test_a_remote_stack_follows_its_owner_through_every_action(regions):
    regions.replies_to_lose = 1
    stack = await regions.near.create(remote(), files=files())
    there = await regions.far.stack(await stack.physical_id("remote"))
    assert (regions.creates, await stack.outputs()) == (1, {"outputs": {"said": "x"}})

    await stack.update(remote(), files=files(value="y", fail=True), expect="UPDATE_FAILED")
    assert "Test Resource failed" in await stack.reason()
    await stack.update(remote(value="z"), files=files())
    assert (await stack.physical_id("remote"), await stack.outputs()) == (there.id, {"outputs": {"said": "z"}})

    for action in "suspend", "resume":
        await stack.act(action)
        assert await there.status() == f"{action.upper()}_COMPLETE"
    await stack.delete()
    assert await there.status() == "DELETE_COMPLETE"


async def test_the_region_and_the_template_are_checked_before_anything_is_made(regions):
    assert "in Nowhere region not found" in await regions.near.refusal(remote("Nowhere"), files=files())
    refusal = await regions.near.refusal(remote(inner=hot(it={"type": "No::Such::Type"})))
    assert 'at region "Far"' in refusal and "No::Such::Type" in refusal
    assert regions.creates == 0


async def test_a_create_that_is_refused_there_fails_with_the_whole_reason(regions):
    inner = hot(it=heat("RandomString", length={"get_param": "word"}))
    wanted = remote(value={"get_attr": ["late", "output"]}, inner=inner)
    wanted["resources"]["late"] = heat("TestResource", value="many")
    stack = await regions.near.create(wanted, expect="CREATE_FAILED")
    assert "resources.it.properties.length: Value 'many' is not an integer" in await stack.reason()


async def test_a_secret_reaches_another_cloud_and_its_loss_is_not_the_stacks(regions, sandbox, cloud, start_stoker):
    login = {"payload": json.dumps(sandbox.clouds_entry()), "payload_content_type": "text/plain"}
    secret_ref = (await cloud.post("key-manager", "/secrets", login))["secret_ref"]
    secret_id, template = secret_ref.rpartition("/")[2], remote(credential_secret_id=secret_ref)
    assert "address is not allowed" in await (await start_stoker()).refusal(template, files=files())

    stack = await regions.near.create(template, files=files())
    there = await regions.far.stack(await stack.physical_id("remote"))
    assert await stack.outputs() == {"outputs": {"said": "x"}}
    await stack.update(remote(value="y", credential_secret_id=secret_id), files=files())
    assert (await stack.physical_id("remote"), await stack.outputs()) == (there.id, {"outputs": {"said": "y"}})
    loss = sandbox.fail("GET", f"/secrets/{secret_id}", 404, times=None)
    await stack.delete(expect="DELETE_FAILED")
    assert f"secret {secret_id}" in await stack.reason()
    loss.release()
    await stack.delete()
    assert await there.status() == "DELETE_COMPLETE"
