"""Floating IPs and their port forwardings."""

from stoker.sandbox.neutron.base import NeutronCollection
from stoker.sandbox.neutron.ports import ROUTER_INTERFACE, Ports
from stoker.sandbox.neutron.routers import GATEWAY, Routers
from stoker.sandbox.service import ADMIN, Call, Caller, Refuse
from stoker.schemas.values import JsonMap


def bad_request(message: str) -> Refuse:
    return Refuse(400, f"Bad floatingip request: {message}.", "BadRequest")


class FloatingIPs(NeutronCollection):
    table, path, envelope = "floatingips", "/floatingips", "floatingip"
    required, admin_fields = ("floating_network_id",), ("floating_ip_address",)
    references = {"floating_network_id": "networks", "port_id": "ports", "qos_policy_id": "qos_policies"}
    defaults = {"description": "", "tags": [], "dns_name": "", "dns_domain": ""} | dict.fromkeys(
        ["floating_ip_address", "subnet_id", "port_id", "fixed_ip_address", "qos_policy_id"]
    )
    updatable = ("description", "port_id", "fixed_ip_address", "qos_policy_id")

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        network_id = new["floating_network_id"]
        if not self.world.tables["networks"][network_id]["router:external"]:
            raise bad_request(f"Network {network_id} is not a valid external network")
        subnets = self.others("subnets", network_id=network_id, ip_version=4)
        if not subnets:
            raise bad_request(f"Network {network_id} does not contain any IPv4 subnet")
        new |= self._aim(new, new["port_id"], new["fixed_ip_address"])
        asked = {"subnet_id": new.pop("subnet_id"), "ip_address": new["floating_ip_address"]}
        place = {key: value for key, value in asked.items() if value} or {"subnet_id": subnets[0]["id"]}
        device = {"network_id": network_id, "device_id": new["id"], "device_owner": "network:floatingip"}
        port = self.world.of(Ports).create(ADMIN, device | {"fixed_ips": [place]})
        new["floating_ip_address"] = port["fixed_ips"][0]["ip_address"]

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        if changes.keys() & {"port_id", "fixed_ip_address"}:
            changes |= self._aim(found, changes.get("port_id"), changes.get("fixed_ip_address"))

    def vanish(self, found: JsonMap) -> None:
        super().vanish(found)
        self.sweep("ports", device_id=found["id"])
        self.sweep("port_forwardings", floatingip_id=found["id"])

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        return super().view(found) | {"status": "ACTIVE" if found["port_id"] else "DOWN"}

    def route_to(self, floating: JsonMap, port_id: str, ip: str | None) -> tuple[str, str]:
        """The port's address, and the router that joins it to the floating IP's network."""
        entries = [entry for entry in self.world.tables["ports"][port_id]["fixed_ips"] if "." in entry["ip_address"]]
        entries = [entry for entry in entries if ip in (None, entry["ip_address"])]
        if len(entries) != 1:
            raise bad_request(f"Port {port_id} needs exactly one IPv4 address that suits, and has {len(entries)}")
        routers, network_id, subnet_id = (
            self.world.of(Routers),
            floating["floating_network_id"],
            entries[0]["subnet_id"],
        )
        for router in routers.all():
            leads_out = (router[GATEWAY] or {}).get("network_id") == network_id
            if leads_out and subnet_id in routers.subnet_ids(router, device_owner=ROUTER_INTERFACE):
                return entries[0]["ip_address"], router["id"]
        message = f"External network {network_id} is not reachable from subnet {subnet_id}."
        raise Refuse(404, message, "ExternalGatewayForFloatingIPNotFound")

    def _aim(self, floating: JsonMap, port_id: str | None, ip: str | None) -> JsonMap:
        if not port_id:
            if ip:
                raise bad_request("fixed_ip_address cannot be specified without a port_id")
            return {"port_id": None, "fixed_ip_address": None, "router_id": None}
        ip, router_id = self.route_to(floating, port_id, ip)
        rivals = self.all(port_id=port_id, fixed_ip_address=ip, floating_network_id=floating["floating_network_id"])
        if any(rival is not floating for rival in rivals):
            message = f"The address {ip} of port {port_id} already has a floating IP on that network."
            raise Refuse(409, message, "FloatingIPPortAlreadyAssociated")
        return {"port_id": port_id, "fixed_ip_address": ip, "router_id": router_id}


class PortForwardings(NeutronCollection):
    table, path, envelope = "port_forwardings", "/floatingips/{floatingip_id}/port_forwardings", "port_forwarding"
    required = ("floatingip_id", "internal_port_id", "internal_ip_address", "internal_port", "external_port")
    references = {"floatingip_id": "floatingips", "internal_port_id": "ports"}
    defaults = {"protocol": "tcp", "description": ""}
    updatable = (*required[1:], *defaults)

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if new["protocol"] not in ("tcp", "udp", "icmp", "ipv6-icmp", "sctp", "dccp"):
            raise Refuse(400, f"Invalid input for protocol: {new['protocol']}.", "HTTPBadRequest")
        floating = self.world.tables["floatingips"][new["floatingip_id"]]
        if floating["port_id"]:
            raise Refuse(409, f"Floating IP {floating['id']} is associated with a port.", "FloatingIPInUse")
        self.world.of(FloatingIPs).route_to(floating, new["internal_port_id"], new["internal_ip_address"])
        rivals = self.all(**{name: new[name] for name in ("floatingip_id", "external_port", "protocol")})
        if any(rival["id"] != new["id"] for rival in rivals):
            raise Refuse(400, "A duplicate port forwarding entry with same attributes already exists.", "BadRequest")

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        self.on_create(caller, found | changes)
