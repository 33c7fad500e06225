from pathlib import Path

from tests.support.waiting import eventually

TEMPLATE = (Path(__file__).parents[3] / "examples/autoscaling.yaml").read_text()


async def test_the_webhooks_add_a_server_and_then_take_the_oldest_away(stoker, cloud, names):
    given = {"image": names.image, "flavor": names.flavor, "network": names.network, "cooldown": 0}
    stack = await stoker.create(TEMPLATE, parameters=given)
    outputs = await stack.outputs()
    (first,) = outputs["servers"]

    async def servers_after(webhook):
        await stoker.ok("POST", outputs[webhook], token=False)

        async def at_rest():
            return not (await stack.metadata("servers")).get("scaling_in_progress")

        await eventually(at_rest)
        await stack.wait_resource("servers", "UPDATE_COMPLETE")
        return (await stack.outputs())["servers"]

    (second,) = set(await servers_after("grow_url")) - {first}
    assert await servers_after("shrink_url") == [second]
    assert first not in {server["id"] for server in await cloud.list("compute", "/servers", "servers")}
    await stack.delete()
