"""The flavors and availability zones that an operator offers, and the driver settings behind each."""

from collections.abc import Iterable

from stoker.resources.octavia.base import DESCRIPTION, NAME, SERVICE
from stoker.resources.rest import RestType
from stoker.resources.unique import UniquelyNamed
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import JsonMap

_OFFERED = {
    "description": DESCRIPTION,
    "enabled": Property("boolean", "Whether new load balancers may use it.", default=True, update=True),
    "name": NAME,
}
_PROVIDER = Property("string", "The driver that the settings are for. Octavia refuses a profile without.", update=True)
_SETTINGS = Property("string", "The driver's settings, as JSON text.", required=True, update=True, custom="json_string")


class Flavor(UniquelyNamed):
    description = "A size and layout of load balancer that users can choose."
    service, path, envelope = SERVICE, "/lbaas/flavors", "flavor"
    wire = {"flavor_profile": "flavor_profile_id"}
    properties = _OFFERED | {
        "flavor_profile": Property("string", "Its settings.", required=True, refers_to="octavia.flavorprofile")
    }
    attributes = {"flavor_profile_id": Attribute("string", "The id of its profile.")}


class FlavorProfile(RestType):
    description = "The driver settings behind a flavor."
    service, path, envelope = SERVICE, "/lbaas/flavorprofiles", "flavorprofile"
    properties = {"name": NAME, "flavor_data": _SETTINGS, "provider_name": _PROVIDER}


class AvailabilityZone(RestType):
    description = "A place for load balancers that users can choose. Its name is its id, so a new name replaces it."
    service, path, envelope = SERVICE, "/lbaas/availabilityzones", "availability_zone"
    id_field = "name"
    wire = {"availability_zone_profile": "availability_zone_profile_id"}
    properties = _OFFERED | {
        "name": Property("string", NAME.description),
        "availability_zone_profile": Property(
            "string", "Its settings.", required=True, refers_to="octavia.availabilityzoneprofile"
        ),
    }
    attributes = {"availability_zone_profile_id": Attribute("string", "The id of its profile.")}

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"Octavia's zone {properties['name']}"] if properties.get("name") else []


class AvailabilityZoneProfile(RestType):
    description = "The driver settings behind an availability zone."
    service, path, envelope = SERVICE, "/lbaas/availabilityzoneprofiles", "availability_zone_profile"
    properties = {"name": NAME, "availability_zone_data": _SETTINGS, "provider_name": _PROVIDER}
