"""The routers behind a VPC, and their way out."""

from stoker.resources.contract import Draft
from stoker.resources.neutron.base import NETWORK
from stoker.resources.neutron.routers import GATEWAY
from stoker.resources.outcomes import Failed
from stoker.schemas.values import JsonMap


async def external_network(resource: Draft) -> str:
    """AWS has one Internet, so templates do not name a network."""
    query = {"router:external": True, "sort_key": "id", "sort_dir": "asc"}
    if networks := await resource.cloud.list(NETWORK, "/networks", "networks", query=query):
        return str(networks[0]["id"])
    raise Failed("The cloud has no external network.")


async def list_routers(resource: Draft, **filters: str) -> list[JsonMap]:
    return await resource.cloud.list(NETWORK, "/routers", "routers", query=filters)


async def main_router(resource: Draft, vpc: str) -> JsonMap | None:
    """The one with the network's name. Any network may stand for a VPC, and most have no such router."""
    network = (await resource.cloud.get(NETWORK, f"/networks/{vpc}"))["network"]
    name = network["name"]
    found = await list_routers(resource, name=name, project_id=network["tenant_id"]) if name else []
    if len(found) > 1:
        raise Failed(f"The network {vpc} is no VPC: {len(found)} routers have its name.")
    return next(iter(found), None)


async def set_gateway(resource: Draft, router: str, network: str | None) -> None:
    gateway = {"network_id": network} if network else {}
    await resource.cloud.put(NETWORK, f"/routers/{router}", {"router": {GATEWAY: gateway}})
