from stoker.resources.markers import InMetadata
from stoker.resources.rest import RestType, States
from stoker.schemas.properties import Attribute, Property


class Snapshot(RestType):
    description = "A volume's contents at one moment."
    service, path, envelope = "block-storage", "/snapshots", "snapshot"
    list_path = "/snapshots/detail"
    holds_data = True
    marker = InMetadata()
    states = States(
        ready={"available"},
        busy={"creating", "backing-up"},
        error={"error", "error_deleting"},
        undeletable={"error_deleting"},
    )
    wire = {"volume": "volume_id"}
    properties = {
        "volume": Property("string", "The volume, by name or id.", required=True, refers_to="cinder.volume"),
        "name": Property("string", "The snapshot's name.", update=True),
        "description": Property("string", "What it was taken for.", update=True),
        "force": Property("boolean", "Whether it may be taken while a server has the volume.", default=False),
    }
    attributes = {
        "size": Attribute("integer", "In GiB."),
        "status": Attribute("string", "Cinder's status.", live=True),
    }
