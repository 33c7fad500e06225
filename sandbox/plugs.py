"""Neutron ports for what other services run: containers and database servers."""

from stoker.sandbox.service import Caller, Refuse
from stoker.sandbox.world import World
from stoker.schemas.values import JsonMap


def usual_network(world: World, caller: Caller) -> str | None:
    networks = world.collections["networks"].all(project_id=caller.project_id)
    usable = (each for each in networks if world.collections["subnets"].all(network_id=each["id"]))
    return next((str(each["id"]) for each in usable if not each["router:external"]), None)


def new_port(world: World, caller: Caller, network: str, address: str | None, device: JsonMap) -> JsonMap:
    wanted = {"fixed_ips": [{"ip_address": address}]} if address else {}
    port = world.collections["ports"].create(caller, {"network_id": network, **wanted, **device})
    if not port["fixed_ips"]:
        world.collections["ports"].vanish(port)
        raise Refuse(400, f"The network {network} has no subnet.")
    return port
