"""Routers with their interfaces, gateways and routes."""

from collections.abc import Callable

from stoker.sandbox.neutron.base import NAMED, NeutronCollection, address, block
from stoker.sandbox.neutron.networks import Networks, Subnets
from stoker.sandbox.neutron.ports import ROUTER_INTERFACE, Ports
from stoker.sandbox.service import ADMIN, Call, Caller, Refuse, require_admin
from stoker.schemas.values import Json, JsonMap

GATEWAY = "external_gateway_info"
ROUTER_GATEWAY = "network:router_gateway"


def bad_request(message: str) -> Refuse:
    return Refuse(400, f"Bad router request: {message}.", "BadRequest")


class Routers(NeutronCollection):
    table, path, envelope = "routers", "/routers", "router"
    admin_fields = ("distributed", "ha")
    defaults = NAMED | {
        "admin_state_up": True,
        GATEWAY: None,
        "distributed": False,
        "ha": False,
        "availability_zone_hints": [],
    }
    updatable = ("name", "description", "admin_state_up", GATEWAY, "routes", "distributed", "ha")

    def add_routes(self) -> None:
        super().add_routes()
        self._action("add_router_interface", self.add_interface)
        self._action("remove_router_interface", self._remove_interface)
        self._action("add_extraroutes", self._add_routes)
        self._action("remove_extraroutes", self._remove_routes)

    def subnet_ids(self, router: JsonMap, **owner: str) -> list[str]:
        ports = self.others("ports", device_id=router["id"], **owner)
        return [entry["subnet_id"] for port in ports for entry in port["fixed_ips"]]

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        wanted, new[GATEWAY] = new[GATEWAY], None
        new |= {"status": "ACTIVE", "routes": [], GATEWAY: self._set_gateway(caller, new, wanted)}

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        self._check_routes(found, changes.get("routes", ()))
        if GATEWAY in changes:
            changes[GATEWAY] = self._set_gateway(caller, found, changes[GATEWAY])

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if self.others("ports", device_id=found["id"], device_owner=ROUTER_INTERFACE):
            raise Refuse(409, f"Router {found['id']} still has ports", "RouterInUse")

    def vanish(self, found: JsonMap) -> None:
        super().vanish(found)
        self.sweep("ports", device_id=found["id"])

    def add_interface(self, caller: Caller, router: JsonMap, body: JsonMap) -> JsonMap:
        ports, device = self.world.of(Ports), {"device_id": router["id"], "device_owner": ROUTER_INTERFACE}
        if "port_id" in body:
            port = ports.get(caller, body["port_id"])
            if port["device_id"]:
                raise Refuse(409, f"Port {port['id']} already has an attached device {port['device_id']}.", "PortInUse")
            if not port["fixed_ips"]:
                raise bad_request("Router port must have at least one fixed IP")
            self._require_apart(router, self.world.tables["subnets"][port["fixed_ips"][0]["subnet_id"]])
            port |= device
        else:
            subnet = self.world.of(Subnets).get(caller, body["subnet_id"])
            if not subnet["gateway_ip"]:
                raise bad_request("Subnet for router interface must have a gateway IP")
            self._require_apart(router, subnet)
            place = {"fixed_ips": [{"subnet_id": subnet["id"], "ip_address": subnet["gateway_ip"]}]}
            port = ports.create(
                ADMIN, device | place | {"network_id": subnet["network_id"], "project_id": router["project_id"]}
            )
        return {"id": router["id"], "port_id": port["id"], "subnet_id": port["fixed_ips"][0]["subnet_id"]}

    def _remove_interface(self, caller: Caller, router: JsonMap, body: JsonMap) -> JsonMap:
        for port in self.others("ports", device_id=router["id"], device_owner=ROUTER_INTERFACE):
            subnet = self.world.tables["subnets"][port["fixed_ips"][0]["subnet_id"]]
            if body.get("port_id") == port["id"] or body.get("subnet_id") == subnet["id"]:
                break
        else:
            raise Refuse(404, f"Router {router['id']} has no such interface", "RouterInterfaceNotFound")
        floating = [each["fixed_ip_address"] for each in self.others("floatingips", router_id=router["id"])]
        for kind, users in {"FloatingIP": floating, "Route": [each["nexthop"] for each in router["routes"]]}.items():
            if any(ip and address(ip) in block(subnet["cidr"]) for ip in users):
                message = (
                    f"Router interface for subnet {subnet['id']} cannot be deleted, as it is required by a {kind}."
                )
                raise Refuse(409, message, f"RouterInterfaceInUseBy{kind}")
        self.world.of(Ports).vanish(port)
        return {"id": router["id"], "port_id": port["id"], "subnet_id": subnet["id"]}

    def _add_routes(self, caller: Caller, router: JsonMap, body: JsonMap) -> JsonMap:
        self._check_routes(router, body["router"]["routes"])
        router["routes"] += [route for route in body["router"]["routes"] if route not in router["routes"]]
        return {"router": self.view(router)}

    def _remove_routes(self, caller: Caller, router: JsonMap, body: JsonMap) -> JsonMap:
        router["routes"] = [route for route in router["routes"] if route not in body["router"]["routes"]]
        return {"router": self.view(router)}

    def _action(self, name: str, action: Callable[[Caller, JsonMap, JsonMap], Json]) -> None:
        def handle(call: Call) -> Json:
            return action(call.caller, self.target(call), call.body)

        self.service.route("PUT", f"/routers/{{id}}/{name}", handle)

    def _joined(self, router: JsonMap) -> list[JsonMap]:
        return [self.world.tables["subnets"][subnet_id] for subnet_id in self.subnet_ids(router)]

    def _check_routes(self, router: JsonMap, routes: list[JsonMap]) -> None:
        for route in routes:
            block(route["destination"])
            if not any(address(route["nexthop"]) in block(subnet["cidr"]) for subnet in self._joined(router)):
                message = f"Invalid format for routes: {routes}, the nexthop is not connected with router."
                raise Refuse(400, message, "InvalidRoutes")

    def _require_apart(self, router: JsonMap, subnet: JsonMap) -> None:
        for other in self._joined(router):
            if other is subnet:
                raise bad_request(f"Router already has a port on subnet {subnet['id']}")
            if block(other["cidr"]).overlaps(block(subnet["cidr"])):
                raise bad_request(f"Cidr {subnet['cidr']} overlaps with cidr {other['cidr']} of subnet {other['id']}")

    def _set_gateway(self, caller: Caller, router: JsonMap, wanted: JsonMap | None) -> JsonMap | None:
        ports, wanted = self.world.of(Ports), wanted or {}
        network_id = wanted.get("network_id")
        if network_id and not self.world.of(Networks).get(caller, network_id)["router:external"]:
            raise bad_request(f"Network {network_id} is not an external network")
        if wanted.keys() & {"enable_snat", "external_fixed_ips"}:
            require_admin(caller, "choosing a gateway's address or translation")
        if router[GATEWAY] and router[GATEWAY]["network_id"] != network_id:
            if self.others("floatingips", router_id=router["id"]):
                message = f"Gateway cannot be updated for router {router['id']}: it is required by floating IPs."
                raise Refuse(409, message, "RouterExternalGatewayInUseByFloatingIp")
            self.sweep("ports", device_id=router["id"], device_owner=ROUTER_GATEWAY)
        if not network_id:
            return None
        device = {"network_id": network_id, "device_id": router["id"], "device_owner": ROUTER_GATEWAY}
        chosen = {"fixed_ips": wanted["external_fixed_ips"]} if "external_fixed_ips" in wanted else {}
        existing = ports.all(**device)
        port = ports.update(ADMIN, existing[0], chosen) if existing else ports.create(ADMIN, device | chosen)
        return {
            "network_id": network_id,
            "enable_snat": wanted.get("enable_snat", True),
            "external_fixed_ips": port["fixed_ips"],
        }
