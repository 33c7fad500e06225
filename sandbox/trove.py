"""Trove: instances and clusters that have a status and a port, and keep the names of databases and users."""

from urllib.parse import quote, urlencode

from stoker.sandbox.collection import Collection
from stoker.sandbox.plugs import new_port, usual_network
from stoker.sandbox.service import Answer, Call, Caller, Refuse, Service
from stoker.schemas.values import Json, JsonMap

DATASTORES = {"mysql": "8.0", "mariadb": "11.4", "postgresql": "16"}  # with their default versions
NIC_FIELDS = {"net-id", "network_id", "subnet_id", "ip_address"}
RUNNING = {"status": "ACTIVE", "operating_status": "HEALTHY"}


class TroveCollection(Collection):
    create_status, update_status, delete_status, page_size = 200, 202, 202, 20

    def matches(self, shown: JsonMap, name: str, wanted: list[str]) -> bool:
        return True

    def handle_list(self, call: Call) -> Json:
        page = super().handle_list(call)
        return {"links" if key.endswith("_links") else key: value for key, value in page.items()}


class Instances(TroveCollection):
    table, path, envelope, plural = "database_instances", "/instances", "instance", "instances"
    required, updatable = ("name",), ("name", "configuration")

    def add_routes(self) -> None:
        super().add_routes()
        self.service.route("POST", "/instances/{id}/action", self._resize)
        for method in ("GET", "POST"):
            self.service.route(method, "/instances/{id}/(?P<kind>databases|users)", self._contents)
        self.service.route("DELETE", "/instances/{id}/(?P<kind>databases|users)/{name}", self._drop)
        self.service.route("PUT", "/instances/{id}/users", self._set_passwords)
        self.service.route("PUT", "/instances/{id}/users/{name}/databases", self._set_access)
        self.service.route("DELETE", "/instances/{id}/users/{name}/databases/{database}", self._set_access)

    def create(self, caller: Caller, fields: JsonMap) -> JsonMap:
        """Of several replicas, the answer shows only the last."""
        if (count := fields.pop("replica_count", 1)) < 2:
            return super().create(caller, fields)
        if "replica_of" not in fields:
            raise Refuse(400, "Only replicas have a count.")
        for number in range(1, count + 1):
            made = super().create(caller, fields | {"name": f"{fields['name']}-{number}"})
        return made

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if "replica_of" in new:
            if new.keys() & {"flavorRef", "volume", "datastore", "databases", "users"}:
                raise Refuse(400, "A replica takes its flavor, volume, datastore and contents from its source.")
            source = self.get(caller, new["replica_of"])
            new.update(flavorRef=source["flavor"]["id"], volume=source["volume"], datastore=source["datastore"])
            new["replica_of"] = {"id": source["id"]}
        kind = new.get("datastore", {}).get("type", "mysql")
        if kind not in DATASTORES:
            raise Refuse(404, f"There is no datastore {kind}.")
        new["datastore"] = {"type": kind, "version": DATASTORES[kind]} | new.get("datastore", {})
        new["flavor"] = {"id": self.world.collections["flavors"].get(caller, new.pop("flavorRef"))["id"]}
        new["links"] = [{"rel": "self", "href": f"{self.service.endpoint(caller.project_id)}/instances/{new['id']}"}]
        new.update(status="BUILD", operating_status="", _databases={}, _users={})
        for contents in ("databases", "users"):
            self.add(new, contents, new.pop(contents, ()))
        self._plug(caller, new)
        self.later(new, **RUNNING)

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        """The name is stored first. A change that names no configuration group detaches the one that it has."""
        found["name"] = changes.get("name", found["name"])
        if "configuration" not in changes:
            found.pop("configuration", None)
        elif "configuration" in found:
            raise Refuse(400, "The instance has a configuration group already.")

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if found["status"] == "BUILD":
            raise Refuse(422, "The instance is still being built.")
        if self.all(replica_of={"id": found["id"]}):
            raise Refuse(403, "The instance has replicas.")
        found["status"] = "SHUTDOWN"

    def vanish(self, found: JsonMap) -> None:
        super().vanish(found)
        for port in self.world.collections["ports"].all(device_id=found["id"]):
            self.world.collections["ports"].vanish(port)

    def add(self, found: JsonMap, kind: str, entries: list[JsonMap]) -> None:
        found[f"_{kind}"] |= {_key(kind, each): each for each in entries}

    def drop(self, found: JsonMap, kind: str, name: str) -> None:
        found[f"_{kind}"].pop(name, None)

    def _plug(self, caller: Caller, new: JsonMap) -> None:
        [nic] = new.pop("nics", None) or [{}]
        if nic.keys() - NIC_FIELDS or ("ip_address" in nic and "subnet_id" not in nic):
            raise Refuse(400, "A nic has a network, a subnet, and an address on that subnet.")
        if network := nic.get("network_id") or nic.get("net-id") or usual_network(self.world, caller):
            device = {"device_id": new["id"], "device_owner": "compute:nova"}
            port = new_port(self.world, caller, network, nic.get("ip_address"), device)
            new["ip"] = [each["ip_address"] for each in port["fixed_ips"]]

    def _running(self, call: Call) -> JsonMap:
        found = self.get(call.caller, call.params["id"])
        if found["status"] != "ACTIVE":
            raise Refuse(422, f"The instance is {found['status']}.")
        return found

    def _resize(self, call: Call) -> Json:
        """A flavor that cannot boot leaves the instance as it was."""
        found, asked = self._running(call), call.body["resize"]
        if "volume" in asked:
            changes = {"volume": asked["volume"]}
            if asked["volume"]["size"] <= found["volume"]["size"]:
                raise Refuse(400, "A volume can only grow.")
        else:
            flavor = self.world.collections["flavors"].get(call.caller, asked["flavorRef"])
            changes = {} if flavor["name"] == "lab.unbootable" else {"flavor": {"id": flavor["id"]}}
            if flavor["id"] == found["flavor"]["id"]:
                raise Refuse(400, "The instance has that flavor.")
        found.update(status="RESIZE", operating_status="")
        self.later(found, **RUNNING, **changes)
        return Answer(202)

    def _contents(self, call: Call) -> Json:
        found, kind = self._running(call), call.params["kind"]
        if call.method == "GET":
            return self._page(call, kind, found[f"_{kind}"])
        if any(_key(kind, each) in found[f"_{kind}"] for each in call.body[kind]):
            raise Refuse(400, f"One of these {kind} exists already.")
        self.later(found, "add", kind=kind, entries=call.body[kind])
        return Answer(202)

    def _page(self, call: Call, kind: str, entries: JsonMap) -> JsonMap:
        """The marker is quoted twice in the link, and once in the request."""
        names = sorted(name for name in entries if name > (call.option("marker") or ""))
        shown, last = ("name", "host", "databases"), names[: self.page_size]
        page = {kind: [{key: entries[name][key] for key in shown if key in entries[name]} for name in last]}
        if names == last:
            return page
        url = f"{self.service.endpoint(call.caller.project_id)}{call.path}"
        return page | {"links": [{"rel": "next", "href": f"{url}?{urlencode({'marker': quote(last[-1])})}"}]}

    def _drop(self, call: Call) -> Json:
        found, kind = self._running(call), call.params["kind"]
        _entry(found, kind, call.params["name"])
        self.later(found, "drop", kind=kind, name=call.params["name"])
        return Answer(202)

    def _set_passwords(self, call: Call) -> Json:
        for user in call.body["users"]:
            _entry(self._running(call), "users", _key("users", user))["password"] = user["password"]
        return Answer(202)

    def _set_access(self, call: Call) -> Json:
        user = _entry(self._running(call), "users", call.params["name"])
        kept = [each for each in user["databases"] if each["name"] != call.params.get("database")]
        user["databases"] = kept + (call.body["databases"] if call.method == "PUT" else [])
        return Answer(202)


def _key(kind: str, entry: JsonMap) -> str:
    return f"{entry['name']}@{entry.get('host', '%')}" if kind == "users" else str(entry["name"])


def _entry(instance: JsonMap, kind: str, name: str) -> JsonMap:
    entries: dict[str, JsonMap] = instance[f"_{kind}"]
    if name not in entries:
        raise Refuse(404, f"{name} is not among the instance's {kind}.")
    return entries[name]


class Clusters(TroveCollection):
    table, path, envelope, plural = "database_clusters", "/clusters", "cluster", "clusters"
    methods, required = ("GET", "POST", "DELETE"), ("name", "datastore", "instances")

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if new["datastore"]["type"] != "mariadb":
            raise Refuse(501, "That datastore has no clusters.")
        for number, member in enumerate(new.pop("instances"), 1):
            shared = {"name": f"{new['name']}-member-{number}", "datastore": new["datastore"], "cluster_id": new["id"]}
            self.world.of(Instances).create(caller, member | shared)
        new["task"] = {"name": "BUILDING"}
        self.later(new, task={"name": "NONE"})

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if found["task"]["name"] not in ("NONE", "DELETING"):
            raise Refuse(422, f"The cluster is {found['task']['name']}.")
        found["task"] = {"name": "DELETING"}

    def vanish(self, found: JsonMap) -> None:
        super().vanish(found)
        for member in self.world.of(Instances).all(cluster_id=found["id"]):
            self.world.of(Instances).vanish(member)

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        members = self.world.of(Instances).all(cluster_id=found["id"])
        addresses = [{"address": ip, "type": "private"} for member in members for ip in member.get("ip", ())]
        shown = [{key: member[key] for key in ("id", "name", "status", "flavor", "volume")} for member in members]
        return super().view(found) | {"instances": shown} | ({"ip": addresses} if addresses else {})


class Trove(Service):
    type, name, root = "database", "trove", "/v1.0/{project_id}"
    collections = (Instances, Clusters)
