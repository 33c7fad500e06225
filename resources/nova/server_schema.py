"""The properties and attributes of OS::Nova::Server."""

from stoker.resources.guests.server import guest_attributes, guest_properties
from stoker.resources.nova.disks import DISK_PROPERTIES
from stoker.resources.nova.networks import NETWORKS
from stoker.schemas.properties import Attribute, Property, Schema

PROPERTIES: Schema = {
    "name": Property("string", "The server's name.", update=True),
    "image": Property("string", "The image to boot, unless a volume is booted.", update=True, refers_to="glance.image"),
    "image_update_policy": Property(
        "string",
        "What a change of image does to the server. A rebuild keeps the id and wipes the root disk.",
        default="REBUILD",
        update=True,
        allowed=["REBUILD", "REPLACE", "REBUILD_PRESERVE_EPHEMERAL"],
    ),
    "flavor": Property("string", "The server's size.", required=True, update=True, refers_to="nova.flavor"),
    "flavor_update_policy": Property(
        "string",
        "What a change of flavor does to the server.",
        default="RESIZE",
        update=True,
        allowed=["RESIZE", "REPLACE"],
    ),
    "key_name": Property("string", "The key pair that may log in.", custom="nova.keypair"),
    "admin_pass": Property("string", "The administrator's password.", update=True, secret=True),
    "admin_user": Property("string", "Ignored: the image decides the user's name.", support="hidden"),
    "availability_zone": Property("string", "The zone to run in."),
    "scheduler_hints": Property("map", "Hints for Nova's choice of a host, such as a server group."),
    "reservation_id": Property("string", "Refused: Nova's API has no such field, and Heat fails to create the server."),
    "networks": NETWORKS,
    "security_groups": Property("list", "Names or ids of groups, for the ports that the server makes.", default=[]),
    **DISK_PROPERTIES,
    "diskConfig": Property("string", "AUTO grows the root partition to fill the disk.", allowed=["AUTO", "MANUAL"]),
    "config_drive": Property("boolean", "Whether the metadata is also given on a drive."),
    "personality": Property("map", "The text of files to put on the disk, by path.", default={}, support="deprecated"),
    "metadata": Property(
        "map", "Keys and values for the guest. One that is no string becomes JSON.", default={}, update=True
    ),
    "tags": Property("list", "The server's tags.", update=True, items=Property("string")),
    **guest_properties,
}

ATTRIBUTES = {
    "name": Attribute("string", "The server's name."),
    "addresses": Attribute("map", "Each address with its port, subnets and network, by the network's name and id."),
    "networks": Attribute("map", "The addresses alone, by the network's name and id."),
    "first_address": Attribute("any", "One of the server's addresses.", support="hidden"),
    "instance_name": Attribute("string", "The name on the hypervisor, which only admins are shown."),
    "accessIPv4": Attribute("string", "An IPv4 address that was noted by hand.", support="deprecated"),
    "accessIPv6": Attribute("string", "An IPv6 address that was noted by hand.", support="deprecated"),
    "console_urls": Attribute("map", "A new URL for each kind of console.", live=True),
    "tags": Attribute("list", "The server's tags."),
    **guest_attributes,
}
