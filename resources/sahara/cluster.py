"""A Sahara cluster."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

from stoker.resources.cloud import Refused
from stoker.resources.contract import Draft, Existing
from stoker.resources.neutron import order
from stoker.resources.outcomes import Transient
from stoker.resources.rest import States
from stoker.resources.sahara.base import GENERATED, HOST_NAME, SHARES, Named
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import JsonMap

ASK_AT = "ask_at"  # in `progress`
ASK_AGAIN_SECONDS = 300

_STAGES = ("Spawning", "Waiting", "Preparing")
_BUILDING = ("Undefined", "Validating", "InfraUpdating", *_STAGES, "Configuring", "Starting")
_SCALING = ("Scaling", "Rollback", "Decommissioning", "Adding Instances", "Deleting Instances")


class Cluster(Named):
    description = "A data-processing cluster, built from a cluster template."
    path, envelope = "/clusters", "cluster"
    update_method = "PATCH"
    holds_data = True
    name_limit = 30  # the host name of each node starts with it
    wire = {"key_name": "user_keypair_id"}
    states = States(
        ready={"Active"},
        busy={
            *_BUILDING,
            *_SCALING,
            *(f"{change}: {stage}" for change in ("Scaling", "Rollback") for stage in _STAGES),
            "AwaitingTermination",
            "Deleting",
        },
        error={"Error"},
        reason=("status_description",),
    )
    properties = {
        "name": Property("string", GENERATED, length=(1, 80), pattern=HOST_NAME),
        "plugin_name": Property("string", "Sahara's plug-in.", required=True, custom="sahara.plugin"),
        "hadoop_version": Property("string", "The version of that plug-in.", required=True),
        "cluster_template_id": Property(
            "string", "What it is built from.", required=True, refers_to="sahara.cluster_template"
        ),
        "key_name": Property("string", "The key pair that can log in to the nodes.", refers_to="nova.keypair"),
        "default_image_id": Property(
            "string", "Overrides the template's image.", refers_to="sahara.image", old_names=("image",)
        ),
        "neutron_management_network": Property(
            "string", "The network of the nodes.", required=True, refers_to="neutron.network"
        ),
        "use_autoconfig": Property("boolean", "Let the plug-in tune the settings to the flavors."),
        "shares": replace(SHARES, update=False),
    }
    attributes = {
        "status": Attribute("string", "The cluster's status."),
        "info": Attribute("map", "What the plug-in tells of it, such as the addresses of its services."),
    }

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        return [*super().follows(properties), order.subnets_of(properties.get("neutron_management_network"))]

    async def create(self, resource: Draft) -> str:
        """Sahara stores a cluster before it checks layout and quota, and keeps one that it then refuses."""
        try:
            return await super().create(resource)
        except Refused as error:
            if not isinstance(error, Transient) and (kept := await self.find(resource)):
                return kept[0]  # it is in Error, with the reason
            raise

    async def delete(self, resource: Existing) -> None:
        """If Sahara fails to tear a cluster down, it stays in Deleting and says nothing. So it is asked again."""
        if resource.elapsed >= resource.progress.get(ASK_AT, 0):
            await super().delete(resource)
            resource.progress[ASK_AT] = resource.elapsed + ASK_AGAIN_SECONDS
        self.judge(resource, await self.fetch(resource))
