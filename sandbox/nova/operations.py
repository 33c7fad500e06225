"""What can be done to a server that exists, and in which of its states."""

from stoker.sandbox.actions import add_actions, named_in_body, require_known, require_text
from stoker.sandbox.cinder.volumes import Volumes, require_status
from stoker.sandbox.glance import Images
from stoker.sandbox.nova import disks, interfaces
from stoker.sandbox.nova.ingredients import Flavors
from stoker.sandbox.nova.servers import HOST_VCPUS, TASK, Servers, require_tags, require_user_data
from stoker.sandbox.service import Answer, Call, Refuse
from stoker.schemas.values import Json, JsonMap

RUNNABLE = ("ACTIVE", "SHUTOFF", "PAUSED")
SWITCHES = {  # the status before, the task, and the status after
    "suspend": ("ACTIVE", "suspending", "SUSPENDED"),
    "resume": ("SUSPENDED", "resuming", "ACTIVE"),
    "os-stop": ("ACTIVE", "powering-off", "SHUTOFF"),
    "os-start": ("SHUTOFF", "powering-on", "ACTIVE"),
}
REBUILD_FIELDS: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(["imageRef", "name", "adminPass", "metadata", "preserve_ephemeral"], ()),
    "description": (2, 19),
    "user_data": (2, 57),
}


def require_state(server: JsonMap, what: str, *statuses: str, idle: bool = True) -> JsonMap:
    if server["status"] not in statuses or (idle and server[TASK]):
        state = f"task_state {server[TASK]}" if server[TASK] else f"vm_state {server['status'].lower()}"
        raise Refuse(409, f"Cannot '{what}' instance {server['id']} while it is in {state}")
    return server


class Operations:
    def __init__(self, servers: Servers) -> None:
        self.servers, self.world = servers, servers.world

    def add_routes(self) -> None:
        actions = {
            "resize": self._resize,
            "confirmResize": self._confirm,
            "revertResize": self._revert,
            "rebuild": self._rebuild,
            "changePassword": self._change_password,
            "createImage": self._create_image,
            "forceDelete": lambda call, server, arguments: self.servers.vanish(server),
        }
        add_actions(self.servers, actions | dict.fromkeys(SWITCHES, self._switch))
        for method, path, handler in [
            ("PUT", "tags", self._set_tags),
            ("PUT", "metadata", self._set_metadata),
            ("POST", "metadata", self._set_metadata),
            ("POST", "remote-consoles", self._open_console),
            ("GET", "os-instance-actions", lambda call: {"instanceActions": self.servers.target(call)["_actions"]}),
            ("GET", "os-interface", self._list_ports),
            ("POST", "os-interface", self._attach_port),
            ("DELETE", "os-interface/{port}", self._detach_port),
            ("GET", "os-volume_attachments", self._list_volumes),
            ("POST", "os-volume_attachments", self._attach_volume),
            ("GET", "os-volume_attachments/{volume}", lambda call: {"volumeAttachment": self._attachment(call)}),
            ("DELETE", "os-volume_attachments/{volume}", self._detach_volume),
        ]:
            self.servers.service.route(method, f"/servers/{{id}}/{path}", handler)

    def _switch(self, call: Call, server: JsonMap, arguments: Json) -> None:
        (name,) = call.body
        before, task, after = SWITCHES[name]
        self.servers.work(require_state(server, name, before), task, status=after)

    def _resize(self, call: Call, server: JsonMap, arguments: Json) -> None:
        require_state(server, "resize", "ACTIVE", "SHUTOFF")
        flavor = named_in_body(self.world.of(Flavors), call.caller, arguments["flavorRef"])
        if flavor["id"] == server["_flavor"]["id"]:
            raise Refuse(400, "When resizing, instances must change flavor!")
        before = {"status": server["status"], "_flavor": server["_flavor"]}
        fits = flavor["vcpus"] <= HOST_VCPUS
        server["_actions"].insert(0, {"action": "resize", "message": None if fits else "Error"})
        server.update(status="RESIZE", _before=before)
        self.servers.work(server, "resize_prep", **({"status": "VERIFY_RESIZE", "_flavor": flavor} if fits else before))

    def _end_resize(self, server: JsonMap, action: str) -> None:
        require_state(server, action, "VERIFY_RESIZE")
        if server["_actions"][0]["action"] != "resize":
            raise Refuse(400, "Instance has not been resized.")
        server["_actions"].insert(0, {"action": action, "message": None})

    def _confirm(self, call: Call, server: JsonMap, arguments: Json) -> Json:
        self._end_resize(server, "confirmResize")
        self.servers.later(server, status=server["_before"]["status"])  # with no task state, as in Nova
        return Answer(204)

    def _revert(self, call: Call, server: JsonMap, arguments: Json) -> None:
        self._end_resize(server, "revertResize")
        self.servers.work(server, "resize_reverting", **server["_before"])

    def _rebuild(self, call: Call, server: JsonMap, arguments: Json) -> Json:
        require_known("rebuild", arguments, REBUILD_FIELDS, call.version)
        require_state(server, "rebuild", "ACTIVE", "SHUTOFF", *(["ERROR"] if server["OS-SRV-USG:launched_at"] else []))
        self.servers.require_image(call.caller, arguments["imageRef"], server["_flavor"])
        root = self.world.tables["volumes"].get(server["_root"])
        if root and root.get("volume_image_metadata", {}).get("image_id") != arguments["imageRef"]:
            raise Refuse(400, "Unable to rebuild with a different image for a volume-backed server.")
        if "user_data" in arguments:
            server["_user_data"] = require_user_data(arguments["user_data"])
        server.update({name: arguments[name] for name in ("name", "description", "metadata") if name in arguments})
        server["_password"] = arguments.get("adminPass")
        server.pop("fault", None)
        server["_actions"].insert(0, {"action": "rebuild", "message": None})
        self.servers.work(server, "rebuilding", status="SHUTOFF" if server["status"] == "SHUTOFF" else "ACTIVE")
        server.update(status="REBUILD", image=server["image"] and {"id": arguments["imageRef"]})
        return Answer(202, self.servers.reply(server, call))

    def _change_password(self, call: Call, server: JsonMap, arguments: Json) -> None:
        require_state(server, "changePassword", "ACTIVE")["_password"] = arguments["adminPass"]

    def _create_image(self, call: Call, server: JsonMap, arguments: Json) -> Json:
        require_state(server, "createImage", *RUNNABLE, "SUSPENDED")
        images = self.world.of(Images)
        fields = {"name": arguments["name"], "visibility": "private", "instance_uuid": server["id"]}
        image = images.create(call.caller, arguments.get("metadata", {}) | fields)
        images.later(image, status="active", disk_format="raw", container_format="bare", size=1024)
        self.servers.work(server, "image_uploading")
        return Answer(202, {"image_id": image["id"]} if call.version >= (2, 45) else None)

    def _set_tags(self, call: Call) -> Json:
        if call.version < (2, 26):
            raise Refuse(404, "Tags need microversion 2.26.")
        server = require_state(self.servers.target(call), "update tags", *RUNNABLE, "SUSPENDED", idle=False)
        server["tags"] = require_tags(call.body["tags"])
        return {"tags": server["tags"]}

    def _set_metadata(self, call: Call) -> Json:
        server = require_state(self.servers.target(call), "update metadata", *RUNNABLE, "SUSPENDED", idle=False)
        server["metadata"] = (server["metadata"] if call.method == "POST" else {}) | require_text(call.body["metadata"])
        return {"metadata": server["metadata"]}

    def _open_console(self, call: Call) -> Json:
        server, asked = self.servers.target(call), call.body["remote_console"]
        if asked["type"] != "novnc":
            raise Refuse(400, f"Unavailable console type {asked['type']}.")
        return {"remote_console": asked | {"url": f"{self.world.url}/console/{server['id']}"}}

    def _list_ports(self, call: Call) -> Json:
        ports = interfaces.ports_of(self.world, self.servers.target(call))
        return {"interfaceAttachments": [interfaces.view(port) for port in ports]}

    def _attach_port(self, call: Call) -> Json:
        server = require_state(self.servers.target(call), "attach_interface", *RUNNABLE)
        asked = call.body.get("interfaceAttachment", {})
        if asked.get("port_id") and asked.get("net_id"):
            raise Refuse(400, "Must not input both network_id and port_id")
        nic = {"port": asked.get("port_id"), "uuid": asked.get("net_id")}
        nic["fixed_ip"] = next((ip["ip_address"] for ip in asked.get("fixed_ips", ())), None)
        (nic,) = interfaces.check(self.world, call.caller, [nic] if any(nic.values()) else None)
        return {"interfaceAttachment": interfaces.view(interfaces.plug(self.world, server, nic, []))}

    def _detach_port(self, call: Call) -> Json:
        server, port_id = require_state(self.servers.target(call), "detach_interface", *RUNNABLE), call.params["port"]
        if not any(port["id"] == port_id for port in interfaces.ports_of(self.world, server)):
            raise Refuse(404, f"Port {port_id} is not attached")
        self.servers.later(server, "detach_port", port_id=port_id)
        return Answer(202)

    def _list_volumes(self, call: Call) -> Json:
        return {"volumeAttachments": list(self.servers.target(call)["_volumes"].values())}

    def _attachment(self, call: Call) -> JsonMap:
        if entry := self.servers.target(call)["_volumes"].get(call.params["volume"]):
            return dict(entry)
        raise Refuse(404, f"Instance {call.params['id']} is not attached to volume {call.params['volume']}")

    def _attach_volume(self, call: Call) -> Json:
        server = require_state(self.servers.target(call), "attach_volume", *RUNNABLE, "VERIFY_RESIZE")
        asked = call.body["volumeAttachment"]
        volume = self.world.of(Volumes).get(call.caller, asked["volumeId"])
        if volume["id"] in server["_volumes"]:
            raise Refuse(400, f"Invalid volume: volume {volume['id']} is already attached to instances: {server['id']}")
        entry = disks.reserve(self.world, server, volume, asked | {"device_name": asked.get("device")})
        self.servers.later(server, "attach_volume", volume_id=volume["id"])
        return {"volumeAttachment": entry}

    def _detach_volume(self, call: Call) -> Json:
        volume = self.world.of(Volumes).get(call.caller, self._attachment(call)["volumeId"])
        server = require_state(self.servers.target(call), "detach_volume", *RUNNABLE, "VERIFY_RESIZE")
        if volume["id"] == server["_root"]:
            raise Refuse(400, "Cannot detach a root device volume")
        require_status(volume, "detach", "in-use")
        volume["status"] = "detaching"
        self.servers.later(server, "detach_volume", volume_id=volume["id"])
        return Answer(202)
