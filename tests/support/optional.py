"""For tests of services that a cloud may lack, or keep to its admins."""

import pytest

from stoker.resources.outcomes import Gone
from tests.support.stories import hot


async def require(cloud, service, *, admin=False):
    if not await cloud.has(service):
        pytest.skip(f"the cloud has no {service} service")
    if admin and "admin" not in (await cloud.account()).roles:
        pytest.skip("needs an admin")


def writer(service):
    """Gives `template(outputs={name: attribute path}, name=(type, properties), ...)` for the types of one service."""

    def template(outputs=None, **resources):
        written = {
            name: {"type": kind if "::" in kind else f"OS::{service}::{kind}", "properties": properties}
            for name, (kind, properties) in resources.items()
        }
        return hot(outputs, **written)

    return template


async def exists(cloud, service, path):
    try:
        await cloud.get(service, path)
    except Gone:
        return False
    return True


async def physical_ids(stack):
    return {resource["resource_name"]: resource["physical_resource_id"] for resource in await stack.resources()}


async def drifted(stack):
    """The resources that an update acts on when it changes nothing, but compares the stack with the cloud."""
    earlier = {event["id"] for event in await stack.events()}
    await stack.patch(converge=True)
    return {event["resource_name"] for event in await stack.events() if event["id"] not in earlier} - {stack.name}
