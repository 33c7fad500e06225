import json

from tests.support.compute import unique
from tests.support.optional import exists, ref, writer

template = writer("Swift")


async def test_a_container_that_holds_objects_goes_only_if_it_may_be_purged(stoker, sandbox, cloud):
    outputs = {"count": ["kept", "ObjectCount"], "head": ["kept", "HeadContainer"]}
    kept, purged = ("Container", {"X-Container-Meta": {"Colour": "blue"}}), ("Container", {"PurgeOnDelete": True})
    stack = await stoker.create(template(outputs, kept=kept, purged=purged))
    kept, purged = [f"/{await stack.physical_id(name)}" for name in ("kept", "purged")]
    for container in kept, purged:
        await cloud.put("object-store", f"{container}/a/b", b"text")
    shown = await stack.outputs()
    assert (shown["count"], shown["head"]["x-container-meta-colour"]) == (1, "blue")

    await stack.delete(expect="DELETE_FAILED")
    assert "not empty" in await stack.reason()
    await cloud.delete("object-store", f"{kept}/a/b")
    await stack.delete()
    assert not await exists(cloud, "object-store", kept) and not await exists(cloud, "object-store", purged)


async def test_a_container_that_exists_is_not_taken_over(stoker, sandbox, cloud):
    name = unique("theirs")
    await cloud.put("object-store", f"/{name}")
    stack = await stoker.create(template(box=("Container", {"name": name})), expect="CREATE_FAILED")
    await stack.delete()
    assert await exists(cloud, "object-store", f"/{name}")


async def test_a_swift_signal_counts_what_is_put_to_its_handle(stoker, sandbox):
    stack = await stoker.create(
        template(
            {"data": ["wait", "data"]},
            handle=("OS::Heat::SwiftSignalHandle", {}),
            wait=("OS::Heat::SwiftSignal", {"handle": ref("handle"), "timeout": 60, "count": 2}),
        ),
        expect=None,
    )
    await stack.wait_resource("wait", "CREATE_IN_PROGRESS")
    url = (await stack.resource("handle"))["attributes"]["endpoint"]
    assert url.startswith(sandbox.url)
    for word in "one", "two":
        await stoker.ok("PUT", url, json={"id": word, "data": word.upper()}, token=False)
    await stack.wait("CREATE_COMPLETE")
    assert json.loads((await stack.outputs())["data"]) == {"one": "ONE", "two": "TWO"}
