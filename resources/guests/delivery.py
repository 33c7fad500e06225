"""Carries a server's metadata to the transports that cannot ask Stoker for it."""

from stoker.resources.cloud import Cloud
from stoker.resources.guests import swift, zaqar
from stoker.resources.host import Software
from stoker.schemas.values import JsonMap


async def deliver(
    software: Software, cloud: Cloud, cloud_as: zaqar.CloudAs, server_id: str, former: JsonMap | None = None
) -> None:
    """Call it after any change to the server's deployments. `former` is a transport that its agent may still use."""
    target = await software.target(server_id)
    outlets = [collect for collect in (target and target.collect, former) if collect]
    if not any("request" in collect or "zaqar" in collect for collect in outlets):
        return

    async def send(document: JsonMap) -> None:
        for collect in outlets:
            if "request" in collect:
                await swift.write(cloud, collect["request"]["metadata_url"], document)
            if "zaqar" in collect:
                await zaqar.write(cloud_as, collect["zaqar"], document)

    await software.publish(server_id, send)
