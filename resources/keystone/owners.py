"""Domains and projects."""

from stoker.resources.contract import Existing
from stoker.resources.keystone.base import DESCRIPTION, DOMAIN, ENABLED, NAME, InDomain, KeystoneType
from stoker.resources.outcomes import Conflict
from stoker.resources.unique import UniquelyNamed
from stoker.schemas.properties import Attribute, Property


class Domain(KeystoneType, UniquelyNamed):
    description = "A name space for projects, users and groups."
    path, envelope = "/domains", "domain"
    holds_data = True
    properties = {"name": NAME, "description": Property("string", "Free text.", update=True), "enabled": ENABLED}

    async def delete(self, resource: Existing) -> None:
        """Keystone deletes only a disabled domain, and all in it goes too. So only an empty one is disabled unasked."""
        if (await self.fetch(resource))["enabled"]:
            cloud, query = resource.cloud, {"domain_id": resource.id}
            contents = [  # a first page is proof enough
                f"{kind} {found['name']}"
                for kind in ("project", "user", "group", "role")
                for found in (await cloud.get(self.service, f"/{kind}s", query=query))[f"{kind}s"]
            ]
            if contents:
                raise Conflict(f"The domain still holds: {', '.join(contents)}. Disable it to delete these with it.")
            await self.change(resource, {"enabled": False})
        await super().delete(resource)


class Project(InDomain):
    description = "The owner of servers, networks and all else in a cloud."
    path, envelope = "/projects", "project"
    holds_data = True
    wire = {"domain": "domain_id", "parent": "parent_id"}
    properties = {
        "name": NAME,
        "domain": DOMAIN,
        "description": DESCRIPTION,
        "enabled": ENABLED,
        "parent": Property("string", "The project above this one.", refers_to="keystone.project"),
        "tags": Property("list", "Labels to search by.", default=[], update=True),
    }
    attributes = {
        "name": Attribute("string", "The project's name."),
        "parent_id": Attribute("string", "The project above it, or else its domain."),
        "domain_id": Attribute("string", "Its domain."),
        "enabled": Attribute("boolean", "Whether it can be used."),
        "is_domain": Attribute("boolean", "Whether it also acts as a domain."),
    }
