"""The routes of Sahara's API, version 1.1."""

from stoker.sandbox.sahara.clusters import PLUGIN, VERSION, Clusters, ClusterTemplates, NodeGroupTemplates
from stoker.sandbox.sahara.images import TAG, USER, Registry
from stoker.sandbox.sahara.jobs import JOB_TYPES, Binaries, DataSources, Executions, Jobs
from stoker.sandbox.service import Refuse
from stoker.sandbox.world import fixed_id
from stoker.schemas.values import Json


class Sahara(Registry):
    type, name, root = "data-processing", "sahara", "/v1.1/{project_id}"
    collections = (NodeGroupTemplates, ClusterTemplates, Clusters, DataSources, Binaries, Jobs, Executions)

    def add_routes(self) -> None:
        super().add_routes()
        self.route("GET", "/plugins", lambda call: {"plugins": [{"name": PLUGIN, "versions": [VERSION]}]})
        self.route("GET", "/job-types", lambda call: {"job_types": [{"name": name} for name in JOB_TYPES]})

    def seed(self) -> None:
        """A registered copy of Glance's first image."""
        images = self.world.tables["images"]
        registration = {USER: "cirros", TAG + PLUGIN: "True", TAG + VERSION: "True"}
        image = next(iter(images.values())) | {"id": fixed_id("image:sahara-fake"), "name": "sahara-fake"}
        images[image["id"]] = image | registration

    def error_body(self, error: Refuse) -> Json:
        return {"error_code": error.status, "error_message": str(error), "error_name": error.code}
