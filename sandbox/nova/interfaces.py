"""A server's ports. Neutron holds the truth: they are the ports whose device is the server."""

from stoker.sandbox.service import ADMIN, Caller, Refuse
from stoker.sandbox.world import World
from stoker.schemas.values import Json, JsonMap


def ports_of(world: World, server: JsonMap) -> list[JsonMap]:
    ports = world.tables["ports"]
    return [ports[port] for port in server["_ports"] if port in ports and ports[port]["device_id"] == server["id"]]


def addresses(world: World, server: JsonMap) -> JsonMap:
    listed: dict[str, list[JsonMap]] = {}
    for port in ports_of(world, server):
        floating = world.collections["floatingips"].all(port_id=port["id"])
        kinds = [(ip["ip_address"], "fixed") for ip in port["fixed_ips"]]
        kinds += [(ip["floating_ip_address"], "floating") for ip in floating]
        mac = {"OS-EXT-IPS-MAC:mac_addr": port["mac_address"]}
        listed.setdefault(world.tables["networks"][port["network_id"]]["name"], []).extend(
            {"addr": ip, "version": 6 if ":" in ip else 4, "OS-EXT-IPS:type": kind, **mac} for ip, kind in kinds
        )
    return listed


def security_groups(world: World, caller: Caller, names: list[str]) -> list[str]:
    own = world.collections["security_groups"].all(project_id=caller.project_id)
    ids = []
    for name in names:
        matches = [group["id"] for group in own if name in (group["id"], group["name"])]
        if len(matches) > 1:
            raise Refuse(409, f"Multiple security groups found matching '{name}'. Use an ID to be more specific.")
        if not matches and name != "default":  # which Neutron makes when it is first needed
            raise Refuse(400, f"Unable to find security_group with name or id '{name}'")
        ids += matches
    return ids


def check(world: World, caller: Caller, asked: Json) -> list[JsonMap]:
    """The interfaces that the `networks` of a request stands for."""
    if asked == "none":
        return []
    if asked in (None, "auto"):
        usable = [
            network
            for network in world.tables["networks"].values()
            if network["project_id"] == caller.project_id or network["shared"]
        ]
        if len(usable) > 1:
            raise Refuse(409, "Multiple possible networks found, use a Network ID to be more specific.")
        asked = [{"uuid": network["id"]} for network in usable]
    for nic in asked:
        (_check_port if nic.get("port") else _check_network)(world, caller, nic)
    return list(asked)


def _check_port(world: World, caller: Caller, nic: JsonMap) -> None:
    port = world.tables["ports"].get(nic["port"])
    if not port or port["project_id"] != caller.project_id:
        raise Refuse(400, f"Port id {nic['port']} could not be found.")
    if nic.get("fixed_ip"):
        raise Refuse(400, f"Specified Fixed IP '{nic['fixed_ip']}' cannot be used with port '{port['id']}'.")
    if port["device_id"]:
        raise Refuse(409, f"Port {port['id']} is still in use.")
    if not port["fixed_ips"] and port.get("ip_allocation") not in ("none", "deferred"):
        raise Refuse(400, f"Port {port['id']} requires a FixedIP in order to be used.")


def _check_network(world: World, caller: Caller, nic: JsonMap) -> None:
    network = world.tables["networks"].get(nic["uuid"])
    if not network or not world.collections["networks"].visible(caller, network):
        raise Refuse(400, f"Network {nic['uuid']} could not be found.")
    if not world.collections["subnets"].all(network_id=network["id"]):
        raise Refuse(400, f"Network {network['id']} requires a subnet in order to boot instances on.")
    ports = world.collections["ports"].all(network_id=network["id"]) if nic.get("fixed_ip") else []
    if any(ip["ip_address"] == nic["fixed_ip"] for port in ports for ip in port["fixed_ips"]):
        raise Refuse(400, f"Fixed IP address {nic['fixed_ip']} is already in use.")


def plug(world: World, server: JsonMap, nic: JsonMap, groups: list[str]) -> JsonMap:
    ports, owner = world.collections["ports"], Caller(server["user_id"], server["tenant_id"], ADMIN.roles)
    if nic.get("port"):
        _check_port(world, owner, nic)
        port = ports.objects[nic["port"]]
    else:
        fields: JsonMap = {"network_id": nic["uuid"]} | ({"security_groups": groups} if groups else {})
        if nic.get("fixed_ip"):
            fields["fixed_ips"] = [{"ip_address": nic["fixed_ip"]}]
        port = ports.create(owner, fields)
    port.update(device_id=server["id"], device_owner="compute:nova", status="ACTIVE")
    server["_ports"][port["id"]] = "given" if nic.get("port") else "made"
    return port


def unplug(world: World, server: JsonMap, port: JsonMap) -> None:
    """A port that Nova was given is left free. Any other that names the server goes."""
    port.update(device_id="", device_owner="", status="DOWN")
    if server["_ports"].pop(port["id"], None) != "given":
        world.collections["ports"].vanish(port)


def view(port: JsonMap) -> JsonMap:
    names = {"port_id": "id", "net_id": "network_id", "mac_addr": "mac_address", "port_state": "status"}
    return {name: port[field] for name, field in names.items()} | {"fixed_ips": port["fixed_ips"]}
