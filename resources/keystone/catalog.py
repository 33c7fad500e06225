"""The entries of the service catalog."""

from collections.abc import Iterable

from stoker.resources.keystone.base import ENABLED, NAME, KeystoneType
from stoker.resources.markers import InDescription
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap


class Region(KeystoneType):
    description = "A part of a cloud that has endpoints of its own."
    path, envelope = "/regions", "region"
    marker = InDescription(identity=("id",))
    wire = {"parent_region": "parent_region_id"}
    cleared = {"parent_region": None}
    properties = {
        "id": Property("string", "Left out, Keystone chooses one."),
        "parent_region": Property("string", "The region above this one.", update=True, refers_to="keystone.region"),
        "description": Property("string", "Free text.", update=True),
        "enabled": ENABLED,
    }

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"region {properties['id']}"] if properties.get("id") else []


class Service(KeystoneType):
    description = "A service in the catalog."
    path, envelope = "/services", "service"
    marker = InDescription(identity=("name", "type"))
    filters = ("name", "type")
    properties = {
        "name": NAME,
        "description": Property("string", "Free text.", update=True),
        "type": Property("string", 'What clients look for, such as "compute".', required=True, update=True),
        "enabled": ENABLED,
    }


class Endpoint(KeystoneType):
    description = "An address of a service in the catalog."
    path, envelope = "/endpoints", "endpoint"
    marker = InDescription(identity=("service_id", "interface", "url"))  # Keystone keeps fields that it does not know
    filters = ("service_id", "interface")
    wire = {"region": "region_id", "service": "service_id"}
    cleared = {"region": None}
    properties = {
        "name": NAME,
        "region": Property("string", "The region that it serves.", update=True, refers_to="keystone.region"),
        "service": Property("string", "Whose address it is.", required=True, update=True, refers_to="keystone.service"),
        "interface": Property(
            "string", "Who it is meant for.", required=True, update=True, allowed=("public", "internal", "admin")
        ),
        "url": Property("string", "The address.", required=True, update=True),
        "enabled": ENABLED,
    }
