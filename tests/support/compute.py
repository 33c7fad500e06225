"""What the stories about servers and volumes share."""

import uuid

from stoker.resources.lookups import resolve
from stoker.resources.outcomes import Gone
from tests.support.optional import require
from tests.support.stories import ref

UNBOOTABLE = "lab.unbootable"


def unique(stem):
    return f"{stem}-{uuid.uuid4().hex[:8]}"


def resource(kind, **properties):
    return {"type": f"OS::{kind}", "properties": properties}


def network():
    """The resources "net" and "subnet"."""
    return {
        "net": resource("Neutron::Net"),
        "subnet": resource("Neutron::Subnet", network=ref("net"), cidr="10.7.0.0/24"),
    }


def server(names, **properties):
    """With no interface, unless it is given some. A property set to None is left out."""
    usual = {"image": names.image, "flavor": names.flavor, "networks": [{"allocate_network": "none"}]}
    return resource("Nova::Server", **{key: value for key, value in (usual | properties).items() if value is not None})


def failure(after):
    """A resource that fails once `after` is done."""
    return resource("Heat::TestResource", fail=True) | {"depends_on": after}


async def show_server(cloud, server_id):
    return (await cloud.get("compute", f"/servers/{server_id}", version="2.47"))["server"]


async def show_volume(cloud, volume_id):
    return (await cloud.get("block-storage", f"/volumes/{volume_id}"))["volume"]


async def holders(cloud, volume_id):
    return [attachment["server_id"] for attachment in (await show_volume(cloud, volume_id))["attachments"]]


async def ports(cloud, **filters):
    return await cloud.list("network", "/ports", "ports", query=filters)


async def is_gone(cloud, service, path):
    """Nova shows a server as DELETED for a moment."""
    try:
        return (await cloud.get(service, path)).get("server", {}).get("status") == "DELETED"
    except Gone:
        return True


async def require_admin(cloud):
    await require(cloud, "compute", admin=True)


async def upload_image(cloud):
    """The name of a new image."""
    fields = {"name": unique("image"), "disk_format": "raw", "container_format": "bare"}
    image = await cloud.post("image", "/images", fields)
    binary = {"Content-Type": "application/octet-stream"}
    await cloud.put("image", f"/images/{image['id']}/file", bytes(1024), headers=binary)
    return fields["name"]


async def remove_image(cloud, name):
    await cloud.delete("image", f"/images/{await resolve(cloud, 'glance.image', name)}")
