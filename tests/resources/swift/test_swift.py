import asyncio
import json

import pytest

from stoker.sandbox.swift import Swift
from tests.support.compute import unique
from tests.support.optional import exists, require, writer
from tests.support.stories import ref
from tests.support.waiting import eventually

template = writer("Swift")
SWIFT = "object-store"


@pytest.fixture(autouse=True)
async def swift(cloud):
    await require(cloud, SWIFT)


async def test_a_container_that_holds_objects_goes_only_if_it_may_be_purged(stoker, cloud):
    outputs = {"count": ["kept", "ObjectCount"], "head": ["kept", "HeadContainer"]}
    kept, purged = ("Container", {"X-Container-Meta": {"Colour": "blue"}}), ("Container", {"PurgeOnDelete": True})
    stack = await stoker.create(template(outputs, kept=kept, purged=purged))
    kept, purged = [f"/{await stack.physical_id(name)}" for name in ("kept", "purged")]
    for container in kept, purged:
        await cloud.put(SWIFT, f"{container}/a/b", b"text")
    shown = await stack.outputs()
    assert (shown["count"], shown["head"]["x-container-meta-colour"]) == (1, "blue")

    await stack.delete(expect="DELETE_FAILED")
    assert "not empty" in await stack.reason()
    await cloud.delete(SWIFT, f"{kept}/a/b")
    await stack.delete()
    assert not await exists(cloud, SWIFT, kept) and not await exists(cloud, SWIFT, purged)


async def test_a_container_that_exists_is_not_taken_over(stoker, cloud):
    name = unique("theirs")
    await cloud.put(SWIFT, f"/{name}")
    stack = await stoker.create(template(box=("Container", {"name": name})), expect="CREATE_FAILED")
    await stack.delete()
    assert await exists(cloud, SWIFT, f"/{name}")
    await cloud.delete(SWIFT, f"/{name}")


async def test_a_purge_stays_in_its_container_whatever_the_objects_are_called(stoker, cloud):
    box = "Container", {"PurgeOnDelete": True}
    stack = await stoker.create(template(kept=box, purged=box))
    kept, purged = [await stack.physical_id(name) for name in ("kept", "purged")]
    await cloud.put(SWIFT, f"/{kept}/file", b"text")
    for name in f"..%2F{kept}%2Ffile", "..", "caf%C3%A9%20%3F%25":
        await cloud.put(SWIFT, f"/{purged}%2F{name}", b"text")
    await stack.update(template(kept=box))
    assert await exists(cloud, SWIFT, f"/{kept}/file") and not await exists(cloud, SWIFT, f"/{purged}")


async def test_the_accounts_metadata_outlives_a_replaced_container(stoker, cloud):
    header = "X-Account-Meta-Stoker-Test"
    given = {"X-Account-Meta": {"Stoker-Test": "kept"}}
    stack = await stoker.create(template(box=("Container", given)))
    await stack.update(template(box=("Container", given | {"X-Container-Read": ".r:*"})))
    assert (await cloud.request("HEAD", SWIFT, "", headers={"X-Newest": "true"})).headers.get(header) == "kept"
    await cloud.post(SWIFT, "", headers={header: ""})


async def waiting(stoker, count):
    """The stack, its handle's URL, and the path of the container."""
    handle = "OS::Heat::SwiftSignalHandle", {}
    wait = "OS::Heat::SwiftSignal", {"handle": ref("handle"), "timeout": 60, "count": count}
    stack = await stoker.create(template({"data": ["wait", "data"]}, handle=handle, wait=wait), expect=None)
    await stack.wait_resource("wait", "CREATE_IN_PROGRESS")
    url = (await stack.resource("handle"))["attributes"]["endpoint"]
    return stack, url, f"/{url.split('/')[-2]}"


async def heard(stack):
    async def signals():
        return json.loads((await stack.resource("wait"))["attributes"]["data"])

    await eventually(signals)


@pytest.mark.parametrize("object_versioning", [True, False])
async def test_a_swift_signal_counts_what_is_put_to_its_handle(stoker, cloud, http, monkeypatch, object_versioning):
    monkeypatch.setattr(Swift, "object_versioning", object_versioning)  # a real Swift is as its operator chose
    monkeypatch.setattr(Swift, "page_size", 2)
    stack, url, container = await waiting(stoker, 3)
    for body in {"json": {"id": "one", "data": "é"}}, {"data": '{"data": 2}'}, {}:
        async with http.put(url, **body) as reply:
            assert reply.status == 201
    await stack.wait("CREATE_COMPLETE")
    assert json.loads((await stack.outputs())["data"]) == {"one": "é", "2": 2, "3": None}
    await stack.delete()
    assert not await exists(cloud, SWIFT, container)


async def test_a_signal_that_only_claims_to_be_json_counts_as_an_empty_one(stoker, cloud, http, shared_sandbox):
    stack, url, container = await waiting(stoker, 2)
    claim = "application/json"
    async with http.put(url, data="done", headers={} if shared_sandbox else {"Content-Type": claim}) as reply:
        assert reply.status == 201
    if shared_sandbox:  # which would refuse that request, as its other services must
        containers = shared_sandbox.world.tables["containers"]
        containers[f"{(await cloud.account()).project_id}{container}"]["objects"]["message"][0]["type"] = claim
    await heard(stack)
    await stoker.ok("PUT", url, json={"data": "good"}, token=False)
    await stack.wait("CREATE_COMPLETE")
    assert json.loads((await stack.outputs())["data"]) == {"1": None, "2": "good"}


@pytest.fixture(params=[None, False])
def unversioned(request, monkeypatch):
    """Swift's defaults, which keep no versions of either kind."""
    monkeypatch.setattr(Swift, "object_versioning", False)
    monkeypatch.setattr(Swift, "versioned_writes", request.param)


async def test_guests_that_signal_together_are_all_heard_without_versioning(stoker, cloud, unversioned):
    stack, _, container = await waiting(stoker, 4)
    command = (await stack.resource("handle"))["attributes"]["curl_cli"]
    script = "".join(f"""{command} -sf -o /dev/null --noproxy '*' -d '{{"data": {n}}}' & """ for n in range(4))
    await (await asyncio.create_subprocess_shell(f"{script}wait")).wait()
    await stack.wait("CREATE_COMPLETE")
    assert sorted(json.loads((await stack.outputs())["data"]).values()) == [0, 1, 2, 3]
    await stack.delete()
    assert not await exists(cloud, SWIFT, container)


async def test_a_signal_that_was_seen_outlives_its_overwriting(stoker, cloud, unversioned):
    stack, url, _ = await waiting(stoker, 2)
    await stoker.ok("PUT", url, json={"data": "first"}, token=False)
    await heard(stack)
    await stoker.ok("PUT", url, json={"data": "second"}, token=False)
    await stack.wait("CREATE_COMPLETE")
    assert json.loads((await stack.outputs())["data"]) == {"1": "first", "2": "second"}


@pytest.mark.parametrize("object_versioning", [True, False])
async def test_a_time_out_says_whether_signals_may_have_been_lost(stoker, sandbox, monkeypatch, object_versioning):
    monkeypatch.setattr(Swift, "object_versioning", object_versioning)
    wait = "OS::Heat::SwiftSignal", {"handle": ref("handle"), "timeout": 1}
    stack = await stoker.create(template(handle=("OS::Heat::SwiftSignalHandle", {}), wait=wait), expect="CREATE_FAILED")
    assert "0 of 1 received" in await stack.reason()
    assert ("may have overwritten each other" in await stack.reason()) != object_versioning


async def test_a_purge_takes_earlier_versions_too(stoker, cloud):
    box = "Container", {"PurgeOnDelete": True, "X-Container-Meta": {"Word": "caf%C3%A9"}}
    stack = await stoker.create(template({"word": ["box", "HeadContainer", "x-container-meta-word"]}, box=box))
    assert await stack.outputs() == {"word": "café"}
    container = f"/{await stack.physical_id('box')}"
    await cloud.put(SWIFT, f"{container}/older", b"text")
    await cloud.post(SWIFT, container, headers={"X-Versions-Enabled": "true"})
    for text in b"one", b"two":
        await cloud.put(SWIFT, f"{container}/file", text)
    await stack.delete()
    assert not await exists(cloud, SWIFT, container)


async def test_a_signal_is_not_counted_again_for_its_copy_in_the_archive(stoker, sandbox, cloud, http, monkeypatch):
    """A second write was cut off, after Swift had copied the first aside."""
    monkeypatch.setattr(Swift, "object_versioning", False)
    stack, url, container = await waiting(stoker, 2)
    await stoker.ok("PUT", url, json={"data": "first"}, token=False)
    written = (await cloud.request("HEAD", SWIFT, f"{container}/message")).headers["X-Timestamp"]
    for _ in range(2):  # Swift copies the copy aside too
        await cloud.put(SWIFT, f"{container}/007message/{written}", {"data": "first"})
    sandbox.fail("GET", "/007message/", 404)  # as when a list is ahead of the object's replicas

    async def read_twice():
        return sum(call.status == 200 for call in sandbox.calls_to("GET", "/007message/")) > 1

    await eventually(read_twice)
    await stoker.ok("PUT", url, json={"data": "second"}, token=False)
    await stack.wait("CREATE_COMPLETE")
    assert json.loads((await stack.outputs())["data"]) == {"1": "first", "2": "second"}


@pytest.mark.parametrize("late", [{"id": "named", "data": "late"}, {"data": "late"}])
async def test_a_signal_that_is_listed_late_renumbers_no_other(stoker, sandbox, cloud, unversioned, late):
    stack, url, container = await waiting(stoker, 3)
    objects = sandbox.world.tables["containers"][f"{(await cloud.account()).project_id}{container}"]["objects"]

    async def signal(name, body):
        await stoker.ok("PUT", url.replace("?", f"-{name}?"), json=body, token=False)

    async def counted():
        return json.loads((await stack.resource("wait"))["attributes"]["data"])

    async def has_the_late_one():
        return "late" in (await counted()).values()

    await cloud.put(SWIFT, f"{container}/other", late)  # no signal, until it is listed under a signal's name
    await signal("b", {"data": "prompt"})
    await heard(stack)
    objects["message-a"] = objects.pop("other")
    await eventually(has_the_late_one)
    assert await counted() == {"1": "prompt", late.get("id", "2"): "late"}
    await signal("c", {})
    await stack.wait("CREATE_COMPLETE")
