"""Clusters, their nodes and their receivers."""

import uuid

from stoker.sandbox.senlin.actions import Acted, ActionFailed, Actions
from stoker.sandbox.senlin.specs import Policies, Profiles, SenlinCollection
from stoker.sandbox.service import Call, Caller, Refuse, Service
from stoker.sandbox.world import fixed_id
from stoker.schemas.values import Json, JsonMap

CLUSTER_ACTIONS = {
    "resize": "resize",
    "add_nodes": "add_nodes",
    "del_nodes": "del_nodes",
    "policy_attach": "attach_policy",
    "policy_update": "attach_policy",
    "policy_detach": "detach_policy",
}


def fits(cluster: JsonMap, size: int) -> bool:
    return bool(cluster["min_size"] <= size and (cluster["max_size"] < 0 or size <= cluster["max_size"]))


class Nodes(Acted):
    table, path, envelope, plural = "senlin_nodes", "/nodes", "node", "nodes"
    defaults = {"cluster_id": "", "metadata": {}, "physical_id": None}
    updatable = ("name", "metadata", "profile_id")

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        self.world.of(Profiles).referred(caller, new["profile_id"])
        if new["cluster_id"]:
            self.world.of(Clusters).referred(caller, new["cluster_id"])
            new["name"] = f"node-{new['id'][:8]}"

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        details = {"id": found["physical_id"], "name": found["name"], "status": found["status"]}
        return super().view(found) | ({"details": details} if call and call.option("show_details") else {})

    def boot(self, node: JsonMap) -> bool:
        boots = self.world.of(Profiles).boots(node["profile_id"])
        node["physical_id"] = node["physical_id"] or str(uuid.uuid4())
        failure = f"Failed in creating server: Server:{node['physical_id']} transitioned to failure state ERROR."
        node.update(status="ACTIVE" if boots else "ERROR", status_reason="Succeeded" if boots else failure)
        return boots

    def do_create(self, node: JsonMap) -> None:
        clusters = self.world.of(Clusters)
        cluster = clusters.objects.get(node["cluster_id"])
        if cluster and not fits(cluster, len(clusters.members(cluster))):
            node.update(cluster_id="", status="ERROR")
            raise ActionFailed("The target capacity is greater than the cluster's max_size.")
        booted = self.boot(node)
        if cluster:
            clusters.recount(cluster)
        if not booted:
            raise ActionFailed(node["status_reason"])

    def do_update(self, node: JsonMap, changes: JsonMap) -> None:
        node.update(changes)
        if not self.boot(node):
            raise ActionFailed("Node update failed.")

    def do_delete(self, node: JsonMap) -> None:
        clusters = self.world.of(Clusters)
        cluster = clusters.objects.get(node["cluster_id"])
        if cluster and not fits(cluster, len(clusters.members(cluster)) - 1):
            self.boot(node)
            raise ActionFailed("The target capacity is less than the cluster's min_size.")
        self.vanish(node)
        if cluster:
            clusters.recount(cluster)


class Clusters(Acted):
    table, path, envelope, plural = "senlin_clusters", "/clusters", "cluster", "clusters"
    defaults = {"desired_capacity": 0, "min_size": 0, "max_size": -1, "metadata": {}, "timeout": 3600, "_policies": {}}
    updatable = ("name", "metadata", "profile_id", "timeout")

    def add_routes(self) -> None:
        super().add_routes()
        self.service.route("POST", "/clusters/{id}/actions", self.handle_action)
        self.service.route("GET", "/clusters/{id}/policies", self.handle_policies)

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        self.world.of(Profiles).referred(caller, new["profile_id"])
        if not fits(new, new["desired_capacity"]):
            raise Refuse(400, "The target capacity is outside min_size and max_size.", "BadRequest")

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        if found["status"] == "ERROR":
            raise Refuse(409, "Updating a cluster in error state is not supported.", "FeatureNotSupported")
        super().on_update(caller, found, changes)

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        nodes = [node["id"] for node in self.members(found)]
        bindings = [fixed_id(found["id"] + policy) for policy in found["_policies"]]  # not the ids of the policies
        return super().view(found) | {"nodes": nodes, "policies": bindings}

    def handle_action(self, call: Call) -> Json:
        cluster, [(name, inputs)] = self.target(call), call.body.items()
        if "policy_id" in inputs:
            self.world.of(Policies).referred(call.caller, inputs["policy_id"])
            if name != "policy_attach" and inputs["policy_id"] not in cluster["_policies"]:
                raise Refuse(400, "The policy is not attached to the specified cluster.", "BadRequest")
        for node in inputs.get("nodes", ()):
            owner = self.world.of(Nodes).referred(call.caller, node)["cluster_id"]
            if owner != ("" if name == "add_nodes" else cluster["id"]):
                raise Refuse(400, f"The node {node} is in the wrong cluster for {name}.", "BadRequest")
        return self.begin(call.caller, cluster, CLUSTER_ACTIONS[name], **inputs)

    def handle_policies(self, call: Call) -> Json:
        cluster = self.target(call)
        bindings = cluster["_policies"].items()
        return {
            "cluster_policies": [{"cluster_id": cluster["id"], "policy_id": p, "enabled": on} for p, on in bindings]
        }

    def members(self, cluster: JsonMap) -> list[JsonMap]:
        return self.world.of(Nodes).all(cluster_id=cluster["id"])

    def recount(self, cluster: JsonMap) -> None:
        """The nodes that it has now are what it wants, and its status says how many of them work."""
        members = self.members(cluster)
        active, cluster["desired_capacity"] = sum(node["status"] == "ACTIVE" for node in members), len(members)
        if active < cluster["min_size"]:
            status, how = "ERROR", f"below min_size ({cluster['min_size']})"
        elif active < len(members):
            status, how = "WARNING", f"below desired_capacity ({len(members)})"
        else:
            status, how = "ACTIVE", f"equal or above desired_capacity ({len(members)})"
        cluster.update(status=status, status_reason=f"The number of active nodes is {how}.")

    def do_create(self, cluster: JsonMap) -> None:
        self.do_resize(cluster, cluster["desired_capacity"])

    def do_resize(self, cluster: JsonMap, number: int | None = None, **limits: Json) -> None:
        cluster.update({name: limits[name] for name in ("min_size", "max_size") if name in limits})
        nodes, members = self.world.of(Nodes), self.members(cluster)
        size = max(len(members) if number is None else number, cluster["min_size"])
        size = size if fits(cluster, size) else cluster["max_size"]
        for node in sorted(members, key=lambda node: node["status"] != "ACTIVE")[size:]:
            nodes.vanish(node)
        fields = {"name": "", "profile_id": cluster["profile_id"], "cluster_id": cluster["id"]}
        booted = [nodes.boot(nodes.create(Caller("", cluster["project"]), fields)) for _ in range(size - len(members))]
        self.recount(cluster)
        if not all(booted):
            raise ActionFailed("Failed in creating nodes.")

    def do_update(self, cluster: JsonMap, changes: JsonMap) -> None:
        for node in self.members(cluster) if "profile_id" in changes else ():
            node["profile_id"] = changes["profile_id"]
            if not self.world.of(Nodes).boot(node):
                self.recount(cluster)
                raise ActionFailed("Failed in updating nodes.")
        cluster.update(changes)
        self.recount(cluster)

    def do_add_nodes(self, cluster: JsonMap, nodes: list[str]) -> None:
        self._move(cluster, nodes, cluster["id"])

    def do_del_nodes(self, cluster: JsonMap, nodes: list[str]) -> None:
        self._move(cluster, nodes, "")
        policies = [self.world.of(Policies).objects[each] for each, enabled in cluster["_policies"].items() if enabled]
        for policy in policies:
            if "deletion" in policy["type"] and policy["spec"]["properties"].get("destroy_after_deletion", True):
                for node in nodes:
                    self.world.of(Nodes).vanish({"id": node})

    def _move(self, cluster: JsonMap, nodes: list[str], to: str) -> None:
        for node in nodes:
            self.world.of(Nodes).objects[node]["cluster_id"] = to
        self.recount(cluster)

    def do_attach_policy(self, cluster: JsonMap, policy_id: str, enabled: bool = True) -> None:
        policies = self.world.of(Policies).objects
        kind = policies[policy_id]["type"]
        rivals = [other for other in cluster["_policies"] if other != policy_id and policies[other]["type"] == kind]
        if rivals and "scaling" not in kind:
            raise ActionFailed(f"Only one instance of policy type ({kind}) can be attached to a cluster.")
        cluster["_policies"][policy_id] = enabled

    def do_detach_policy(self, cluster: JsonMap, policy_id: str) -> None:
        del cluster["_policies"][policy_id]

    def do_delete(self, cluster: JsonMap) -> None:
        for collection in (self.world.of(Nodes), self.world.of(Receivers)):
            for part in collection.all(cluster_id=cluster["id"]):
                collection.vanish(part)
        self.vanish(cluster)


class Receivers(SenlinCollection):
    table, path, envelope, plural = "senlin_receivers", "/receivers", "receiver", "receivers"
    required = ("name", "type", "cluster_id", "action")
    defaults = {"params": {}}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        self.world.of(Clusters).referred(caller, new["cluster_id"])
        new["channel"] = {"alarm_url": f"{self.world.url}/clustering/v1/webhooks/{new['id']}/trigger?V=2"}


class Senlin(Service):
    type, name, root = "clustering", "senlin", "/v1"
    root_in_catalog = False
    collections = (Actions, Profiles, Policies, Clusters, Nodes, Receivers)

    def error_body(self, error: Refuse) -> Json:
        return {"code": error.status, "error": {"code": error.status, "message": str(error), "type": error.code}}
