"""Zun: containers that have a status and ports, and run nothing. One whose image is "missing" ends in Error."""

from stoker.sandbox.by_uuid import ByUuid
from stoker.sandbox.plugs import new_port, usual_network
from stoker.sandbox.service import Answer, Call, Caller, Refuse, Service
from stoker.schemas.values import Json, JsonMap

UNSET = ("name", "command", "workdir", "hostname", "restart_policy", "image_driver", "image_pull_policy", "hints")
LARGEST_VOLUME = 1000
AT_REST = ("Created", "Error", "Stopped", "Deleted", "Dead")


class Containers(ByUuid):
    table, path, plural = "zun_containers", "/containers", "containers"
    create_status, required, filters = 202, ("image",), ("name", "image", "status")
    defaults = (
        dict.fromkeys(UNSET)
        | {"cpu": 1.0, "memory": 512, "interactive": False, "tty": False}
        | {
            "environment": {},
            "labels": {},
            "security_groups": [],
            "mounts": [],
            "nets": [],
        }
    )
    updatable, json_patch = ("name", "cpu", "memory"), False

    def add_routes(self) -> None:
        super().add_routes()
        self.service.route("POST", f"{self.path}/{{id}}/network_attach", self._attach)
        self.service.route("POST", f"{self.path}/{{id}}/network_detach", self._detach)
        self.service.route("POST", f"{self.path}/{{id}}/unpause", self._unpause)

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        shown = {key: value for key, value in super().view(found).items() if key not in ("nets", "mounts", "hints")}
        return shown | {"memory": str(found["memory"])}

    def handle_create(self, call: Call) -> Json:
        fields = self.fields(call)
        if unknown := fields.keys() - {*self.defaults, *self.required}:
            raise Refuse(400, f"A container has no {min(unknown)}.")
        if "command" in fields and isinstance(fields["command"], list) != (call.version >= (1, 20)):
            raise Refuse(400, "The command is a list from version 1.20 on, and a string before.")
        if not all(isinstance(value, str) for value in fields.get("environment", {}).values()):
            raise Refuse(400, "The values of the environment are strings.")
        new = self.create(call.caller, fields)
        for mount in new["mounts"]:  # only now, so that a refusal leaves it behind
            if "source" in mount:
                if self.world.collections["volumes"].get(call.caller, mount["source"])["attachments"]:
                    raise Refuse(400, "The volume is attached already.")
            elif mount["size"] > LARGEST_VOLUME:
                raise Refuse(400, "The volume could not be made.")
        if new["image"] == "missing":
            self.later(new, status="Error", status_reason="The image could not be found.")
        else:
            self.later(new, status="Running" if call.option("run") == "true" else "Created")
        return Answer(self.create_status, self.reply(new, call))

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        new.update(status="Creating", status_reason=None, task_state=None, addresses={})
        usual = usual_network(self.world, caller)
        for net in new["nets"] or ([{"network": usual}] if usual else []):
            new["addresses"] |= self._plug(caller, new, net)

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        self._require(found, "Created", "Running", "Stopped", "Paused")

    def handle_delete(self, call: Call) -> Json:
        self._require(self.target(call), *AT_REST, *(["Running"] if call.option("stop") == "true" else []))
        return super().handle_delete(call)

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        found["status"] = "Deleting"

    def vanish(self, found: JsonMap) -> None:
        super().vanish(found)
        for network in [*found["addresses"]]:
            self.unplug(found, network)

    def unplug(self, found: JsonMap, network: str) -> None:
        ports = self.world.collections["ports"]
        for address in found["addresses"].pop(network):
            for port in ports.all(id=address["port"]):
                port.update(device_id="", device_owner="")
                if not address["preserve_on_delete"]:
                    ports.vanish(port)

    def _plug(self, caller: Caller, container: JsonMap, net: JsonMap) -> JsonMap:
        device = {"device_id": container["id"], "device_owner": "compute:kuryr"}
        if "port" in net:
            port = self.world.collections["ports"].get(caller, net["port"])
            if port["device_id"]:
                raise Refuse(400, f"The port {port['id']} is in use.")
            port.update(device)
        else:
            address = net.get("fixed_ip") or net.get("v4-fixed-ip") or net.get("v6-fixed-ip")
            port = new_port(self.world, caller, net["network"], address, device)
        shared = {"port": port["id"], "preserve_on_delete": "port" in net}
        return {
            port["network_id"]: [
                {"addr": ip["ip_address"], "version": 6 if ":" in ip["ip_address"] else 4, "subnet_id": ip["subnet_id"]}
                | shared
                for ip in port["fixed_ips"]
            ]
        }

    def _attach(self, call: Call) -> Json:
        found, net = self.target(call), {name: call.option(name) for name in call.query}
        network = net.get("network") or self.world.collections["ports"].get(call.caller, str(net["port"]))["network_id"]
        if network in found["addresses"]:
            raise Refuse(400, f"The container is on the network {network} already.")
        self.later(found, addresses=found["addresses"] | self._plug(call.caller, found, net))
        return Answer(200)

    def _detach(self, call: Call) -> Json:
        found = self.target(call)
        if call.option("network") not in found["addresses"]:
            raise Refuse(400, "The container is not on that network.")
        self.later(found, "unplug", network=call.option("network"))
        return Answer(202)

    def _unpause(self, call: Call) -> Json:
        self._require(found := self.target(call), "Paused")
        self.later(found, status="Running")
        return Answer(202)

    def _require(self, found: JsonMap, *statuses: str) -> None:
        if found["status"] not in statuses:
            raise Refuse(409, f"The container is {found['status']}.")


class Zun(Service):
    type, name, root = "container", "zun", "/v1"
    microversions = ("1.1", "1.40")
    collections = (Containers,)

    def error_body(self, error: Refuse) -> Json:
        return {"errors": [{"status": error.status, "title": str(error), "detail": str(error), "links": []}]}
