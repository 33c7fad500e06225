"""Clusters and their templates."""

from typing import ClassVar

from stoker.sandbox.sahara.base import SaharaCollection
from stoker.sandbox.sahara.images import registered_image
from stoker.sandbox.service import Caller, Refuse
from stoker.schemas.values import JsonMap

PLUGIN, VERSION = "fake", "0.1"
PROCESSES = ("namenode", "datanode", "tasktracker", "jobtracker")
MOST_NODES = 100  # stands for a quota


class ForPlugin(SaharaCollection):
    required: ClassVar[tuple[str, ...]] = ("name", "plugin_name", "hadoop_version")

    def check(self, caller: Caller, fields: JsonMap) -> None:
        if (fields["plugin_name"], fields["hadoop_version"]) != (PLUGIN, VERSION):
            raise Refuse(400, f"Sahara has only version {VERSION} of the plugin '{PLUGIN}'", "INVALID_REFERENCE")
        if unknown := {*(fields.get("node_processes") or ()), *(fields.get("anti_affinity") or ())} - {*PROCESSES}:
            raise Refuse(400, f"Plugin doesn't support the node processes {sorted(unknown)}", "INVALID_REFERENCE")
        image = fields.get("image_id") or fields.get("default_image_id")
        if image and not {PLUGIN, VERSION} <= {*registered_image(self.world, caller, image)["tags"]}:
            raise Refuse(400, f"Requested image '{image}' doesn't contain the required tags", "INVALID_REFERENCE")
        for field, table in {"flavor_id": "flavors", "neutron_management_network": "networks"}.items():
            if fields.get(field):
                self.world.collections[table].get(caller, fields[field])


class Templates(ForPlugin):
    def clusters(self, found: JsonMap) -> list[JsonMap]:
        raise NotImplementedError

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        if "plugin_name" in changes and "hadoop_version" not in changes:
            raise Refuse(400, "You must specify a hadoop_version value for your plugin_name", "INVALID_REFERENCE")
        if self.clusters(found):
            raise Refuse(400, f"'{found['id']}' can not be updated. It is referenced by a cluster.", "UPDATE_FAILED")
        super().on_update(caller, found, changes)


class NodeGroupTemplates(Templates):
    table, path, envelope = "node_group_templates", "/node-group-templates", "node_group_template"
    required = (*ForPlugin.required, "flavor_id", "node_processes")

    def holders(self, found: JsonMap) -> list[JsonMap]:
        return [
            template
            for template in self.world.of(ClusterTemplates).all()
            if any(group["node_group_template_id"] == found["id"] for group in template["node_groups"])
        ]

    def users(self, found: JsonMap) -> list[str]:
        return [template["name"] for template in self.holders(found)]

    def clusters(self, found: JsonMap) -> list[JsonMap]:
        return [
            cluster for holder in self.holders(found) for cluster in self.world.of(ClusterTemplates).clusters(holder)
        ]


class ClusterTemplates(Templates):
    table, path, envelope = "cluster_templates", "/cluster-templates", "cluster_template"
    defaults = {"node_groups": []}

    def check(self, caller: Caller, fields: JsonMap) -> None:
        super().check(caller, fields)
        for group in fields["node_groups"]:
            self.world.of(NodeGroupTemplates).get(caller, group["node_group_template_id"])

    def users(self, found: JsonMap) -> list[str]:
        return [cluster["name"] for cluster in self.clusters(found)]

    def clusters(self, found: JsonMap) -> list[JsonMap]:
        return self.world.of(Clusters).all(cluster_template_id=found["id"])


class Clusters(ForPlugin):
    table, path, envelope, plural = "sahara_clusters", "/clusters", "cluster", "clusters"
    methods = ("GET", "POST", "PATCH", "DELETE")
    defaults = {"status": "Spawning", "status_description": "", "info": {}}
    updatable = ("name", "description", "is_public", "is_protected", "shares")

    def create(self, caller: Caller, fields: JsonMap) -> JsonMap:
        template = self.world.of(ClusterTemplates).get(caller, fields["cluster_template_id"])
        inherited = ("default_image_id", "neutron_management_network", "node_groups")
        fields = {field: template.get(field) for field in inherited} | fields
        if missing := [field for field in inherited[:2] if not fields[field]]:
            raise Refuse(404, f"'{missing[0]}' field is not found", "NOT_FOUND")
        new = super().create(caller, fields)
        if sum(group["count"] for group in new["node_groups"]) > MOST_NODES:  # Sahara checks this after it has stored
            new.update(status="Error", status_description="Quota exceeded for Instance")
            raise Refuse(400, new["status_description"], "QUOTA_ERROR")
        self.later(new, "build")
        return new

    def build(self, found: JsonMap) -> None:
        if found["status"] == "Deleting":
            return
        templates, flavors = self.world.of(NodeGroupTemplates).objects, self.world.tables["flavors"]
        used = [flavors.get(templates[group["node_group_template_id"]]["flavor_id"]) for group in found["node_groups"]]
        if all(flavor and flavor["name"] != "lab.unbootable" for flavor in used):
            found["status"] = "Active"
        else:
            reason = "Creating cluster failed for the following reason(s): Heat stack failed. No valid host was found."
            found.update(status="Error", status_description=reason)

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        super().on_delete(caller, found)
        found["status"] = "Deleting"

    def vanish(self, found: JsonMap) -> None:
        super().vanish(found)
        runs = self.world.collections["job_executions"]
        for run in runs.all(cluster_id=found["id"]):
            runs.vanish(run)
