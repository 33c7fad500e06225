"""Ports with their addresses, and trunks."""

import re
import secrets

from stoker.sandbox.neutron.base import NAMED, NeutronCollection, address, block, invalid
from stoker.sandbox.neutron.networks import AUTOMATIC
from stoker.sandbox.neutron.security import SecurityGroups
from stoker.sandbox.service import Call, Caller, Refuse, require_admin
from stoker.schemas.values import Json, JsonMap

ROUTER_INTERFACE = "network:router_interface"


class Ports(NeutronCollection):
    table, path, envelope = "ports", "/ports", "port"
    required = ("network_id",)
    admin_fields = ("binding:host_id", "binding:profile")
    references = {"network_id": "networks", "qos_policy_id": "qos_policies"}
    defaults = (
        NAMED
        | dict.fromkeys(["mac_address", "fixed_ips", "security_groups", "port_security_enabled"])
        | {
            "admin_state_up": True,
            "device_id": "",
            "device_owner": "",
            "allowed_address_pairs": [],
            "extra_dhcp_opts": [],
            "qos_policy_id": None,
            "dns_name": "",
            "dns_domain": "",
            "propagate_uplink_status": True,
            "binding:vnic_type": "normal",
            "binding:host_id": "",
            "binding:profile": {},
        }
    )
    updatable = defaults.keys() - {"tags"}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        new["mac_address"] = self._mac(new, new["mac_address"])
        new["fixed_ips"] = self._addresses(new, new["fixed_ips"])
        if new["port_security_enabled"] is None:
            usual = self.world.tables["networks"][new["network_id"]]["port_security_enabled"]
            new["port_security_enabled"] = usual and not new["device_owner"].startswith("network:")
        if new["security_groups"] is None:
            group = self.world.of(SecurityGroups).default_of(new["project_id"])
            new["security_groups"] = [group["id"]] if new["port_security_enabled"] else []
        self._check_security(caller, new)
        new["status"] = "BUILD" if self.world.ready_seconds.get(self.table) else "DOWN"
        if new["status"] == "BUILD":
            self.later(new, status="DOWN")

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        if "mac_address" in changes:
            require_admin(caller, "changing a port's MAC address")
            if found["device_owner"].startswith("compute:"):
                raise Refuse(409, f"Port {found['id']} is already bound.", "PortBound")
            changes["mac_address"] = self._mac(found, changes["mac_address"])
        if "fixed_ips" in changes:
            named = {entry.get("ip_address") for entry in changes["fixed_ips"]}
            if any(each["fixed_ip_address"] not in named for each in self.others("floatingips", port_id=found["id"])):
                raise Refuse(400, f"An address of port {found['id']} has a floating IP, and must stay.", "BadRequest")
            changes["fixed_ips"] = self._addresses(found, changes["fixed_ips"])
        after = found | changes
        self._check_security(caller, after)
        if "allowed_address_pairs" in changes:
            changes["allowed_address_pairs"] = after["allowed_address_pairs"]
        # A forwarding goes with its address.
        kept = {entry["ip_address"] for entry in after["fixed_ips"]}
        for entry in found["fixed_ips"]:
            if kept and entry["ip_address"] not in kept:
                self.sweep("port_forwardings", internal_port_id=found["id"], internal_ip_address=entry["ip_address"])

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if found["device_owner"].startswith("network:") and found["device_id"] in self.world.tables["routers"]:
            message = f"Port {found['id']} cannot be deleted directly: has device owner {found['device_owner']}."
            raise Refuse(409, message, "ServicePortInUse")
        if trunk := self.world.of(Trunks).holding(found["id"]):
            raise Refuse(409, f"Port {found['id']} is currently part of trunk {trunk['id']}.", "PortInUseAsTrunkParent")

    def vanish(self, found: JsonMap) -> None:
        super().vanish(found)
        self.sweep("port_forwardings", internal_port_id=found["id"])
        for floating in self.others("floatingips", port_id=found["id"]):
            floating.update(port_id=None, fixed_ip_address=None, router_id=None)

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        names = {
            entry["ip_address"]: found["dns_name"] or "host-" + re.sub("[.:]", "-", entry["ip_address"])
            for entry in found["fixed_ips"]
        }
        assigned = [{"ip_address": ip, "hostname": name, "fqdn": f"{name}.sandbox.test."} for ip, name in names.items()]
        shown = super().view(found) | {"dns_assignment": assigned}
        for trunk in self.others("trunks", port_id=found["id"]):
            carried = [sub | {"mac_address": self.objects[sub["port_id"]]["mac_address"]} for sub in trunk["sub_ports"]]
            shown["trunk_details"] = {"trunk_id": trunk["id"], "sub_ports": carried}
        return shown

    def matches(self, shown: JsonMap, name: str, wanted: list[str]) -> bool:
        if name != "fixed_ips":
            return super().matches(shown, name, wanted)
        pairs = dict(text.split("=", 1) for text in wanted)
        return any(pairs.items() <= entry.items() for entry in shown["fixed_ips"])

    def _neighbours(self, port: JsonMap) -> list[JsonMap]:
        return [other for other in self.all(network_id=port["network_id"]) if other["id"] != port["id"]]

    def _mac(self, port: JsonMap, wanted: str | None) -> str:
        if wanted is None:
            return "fa:16:3e:" + secrets.token_bytes(3).hex(":")
        if not re.fullmatch(r"([0-9a-f]{2}[:-]){5}[0-9a-f]{2}", wanted, re.IGNORECASE):
            raise Refuse(400, f"'{wanted}' is not a valid MAC address.", "HTTPBadRequest")
        if any(other["mac_address"].lower() == wanted.lower() for other in self._neighbours(port)):
            raise Refuse(409, f"The mac address {wanted} is in use on network {port['network_id']}.", "MacAddressInUse")
        return wanted

    def _addresses(self, port: JsonMap, wanted: list[JsonMap] | None) -> list[JsonMap]:
        subnets = self.others("subnets", network_id=port["network_id"])
        taken = {entry["ip_address"] for other in self._neighbours(port) for entry in other["fixed_ips"]}
        if wanted is None:
            return _usual_addresses(subnets, taken, port["network_id"])
        held = port["fixed_ips"] if port["id"] in self.objects else []
        granted = []
        for entry in wanted:
            subnet = self._subnet_for(port, subnets, entry)
            kept = (each["ip_address"] for each in held if each["subnet_id"] == subnet["id"] and each not in granted)
            ip = (
                str(address(entry["ip_address"])) if "ip_address" in entry else next(kept, None) or _free(subnet, taken)
            )
            if ip is None:
                raise _exhausted(port["network_id"])
            if ip in taken:
                message = f"IP address {ip} already allocated in subnet {subnet['id']}"
                raise Refuse(409, message, "IpAddressAlreadyAllocated")
            taken.add(ip)
            granted.append({"subnet_id": subnet["id"], "ip_address": ip})
        return granted

    def _subnet_for(self, port: JsonMap, subnets: list[JsonMap], entry: JsonMap) -> JsonMap:
        if "subnet_id" in entry:
            if entry["subnet_id"] not in self.world.tables["subnets"]:
                raise self.world.collections["subnets"].not_found(entry["subnet_id"])
            subnets = [subnet for subnet in subnets if subnet["id"] == entry["subnet_id"]]
            if not subnets:
                raise invalid(f"The subnet {entry['subnet_id']} is not on network {port['network_id']}")
            if "ip_address" not in entry:
                return subnets[0]
        ip = address(entry["ip_address"])
        for subnet in subnets:
            cidr = block(subnet["cidr"])
            if ip in cidr and (ip.version == 6 or cidr.num_addresses <= 2 or ip not in (cidr[0], cidr[-1])):
                return subnet
        if "subnet_id" in entry:
            raise Refuse(400, f"IP address {ip} is not a valid IP for the specified subnet.", "InvalidIpForSubnet")
        message = f"IP address {ip} is not a valid IP for any of the subnets on the specified network."
        raise Refuse(400, message, "InvalidIpForNetwork")

    def _check_security(self, caller: Caller, port: JsonMap) -> None:
        for group in port["security_groups"]:
            self.world.of(SecurityGroups).get(caller, group)
        if not port["port_security_enabled"] and (port["security_groups"] or port["allowed_address_pairs"]):
            message = "Port security must be enabled in order to use security groups or allowed address pairs."
            raise Refuse(409 if port["id"] in self.objects else 400, message, "PortSecurityRequired")
        port["allowed_address_pairs"] = [
            {"mac_address": port["mac_address"]} | pair for pair in port["allowed_address_pairs"]
        ]


def _free(subnet: JsonMap, taken: set[str]) -> str | None:
    """The highest, since templates tend to fix low ones, which Neutron's random choice rarely takes first."""
    for pool in reversed(subnet["allocation_pools"]):
        last = address(pool["end"])
        for offset in range(int(last) - int(address(pool["start"])) + 1):
            if str(last - offset) not in taken:
                return str(last - offset)
    return None


def _usual_addresses(subnets: list[JsonMap], taken: set[str], network_id: str) -> list[JsonMap]:
    """One of each IP version, and one from every subnet whose hosts address themselves."""
    choices: dict[Json, list[JsonMap]] = {}
    for subnet in subnets:
        key = subnet["id"] if subnet["ipv6_address_mode"] in AUTOMATIC else subnet["ip_version"]
        choices.setdefault(key, []).append(subnet)
    granted = []
    for choice in choices.values():
        offers = ({"subnet_id": subnet["id"], "ip_address": ip} for subnet in choice if (ip := _free(subnet, taken)))
        if not (offer := next(offers, None)):
            raise _exhausted(network_id)
        granted.append(offer)
    return granted


def _exhausted(network_id: str) -> Refuse:
    return Refuse(409, f"No more IP addresses available on network {network_id}.", "IpAddressGenerationFailure")


class Trunks(NeutronCollection):
    table, path, envelope = "trunks", "/trunks", "trunk"
    required, references = ("port_id",), {"port_id": "ports"}
    defaults = NAMED | {"admin_state_up": True, "sub_ports": []}
    updatable = ("name", "description", "admin_state_up")

    def add_routes(self) -> None:
        super().add_routes()
        self.service.route("PUT", "/trunks/{id}/add_subports", self._add)
        self.service.route("PUT", "/trunks/{id}/remove_subports", self._remove)

    def holding(self, port_id: str) -> JsonMap | None:
        for trunk in self.objects.values():
            if port_id in (trunk["port_id"], *(sub["port_id"] for sub in trunk["sub_ports"])):
                return trunk
        return None

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        self._require_free(caller, [new["port_id"], *(sub["port_id"] for sub in new["sub_ports"])], new["sub_ports"])
        new["status"] = "DOWN"

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        self._require_enabled(found)

    def _add(self, call: Call) -> Json:
        trunk, added = self._open(call), call.body["sub_ports"]
        self._require_free(call.caller, [sub["port_id"] for sub in added], trunk["sub_ports"] + added)
        trunk["sub_ports"] += added
        return self.view(trunk)

    def _remove(self, call: Call) -> Json:
        trunk, going = self._open(call), {sub["port_id"] for sub in call.body["sub_ports"]}
        if strangers := going - {sub["port_id"] for sub in trunk["sub_ports"]}:
            raise Refuse(404, f"SubPort {strangers.pop()} could not be found on the trunk.", "SubPortNotFound")
        trunk["sub_ports"] = [sub for sub in trunk["sub_ports"] if sub["port_id"] not in going]
        return self.view(trunk)

    def _open(self, call: Call) -> JsonMap:
        return self._require_enabled(self.target(call))

    def _require_enabled(self, trunk: JsonMap) -> JsonMap:
        if not trunk["admin_state_up"]:
            raise Refuse(409, f"Trunk {trunk['id']} is currently disabled.", "TrunkDisabled")
        return trunk

    def _require_free(self, caller: Caller, port_ids: list[str], carried: list[JsonMap]) -> None:
        for port_id in port_ids:
            self.world.of(Ports).get(caller, port_id)
            if self.holding(port_id):
                raise Refuse(409, f"Port {port_id} is in use by another trunk.", "TrunkPortInUse")
        if len({sub["segmentation_id"] for sub in carried}) < len(carried):
            raise Refuse(409, "That segmentation id is already in use on the trunk.", "DuplicateSubPort")
