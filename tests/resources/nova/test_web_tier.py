"""The example of a web tier."""

from pathlib import Path

from tests.support.compute import holders, is_gone, ports

TEMPLATE = (Path(__file__).parents[3] / "examples/web_tier.yaml").read_text()


async def test_a_new_server_keeps_the_address_and_the_pages(stoker, cloud, names):
    chosen = {"image": names.image, "flavor": names.flavor, "external_network": names.external_network}
    stack = await stoker.create(TEMPLATE, parameters=chosen)
    first, outputs = await stack.physical_id("server"), await stack.outputs()

    await stack.patch(parameters={"greeting": "Hello again"})
    second, pages = await stack.physical_id("server"), await stack.physical_id("pages")
    address = (await cloud.get("network", f"/floatingips/{await stack.physical_id('address')}"))["floatingip"]
    assert await is_gone(cloud, "compute", f"/servers/{first}")
    assert await stack.outputs() == outputs == {"url": f"http://{address['floating_ip_address']}"}
    assert [port["id"] for port in await ports(cloud, device_id=second)] == [address["port_id"]]
    assert await holders(cloud, pages) == [second]
    await stack.delete()
    assert await is_gone(cloud, "block-storage", f"/volumes/{pages}")
