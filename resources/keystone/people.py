"""Users and groups. Keystone removes their grants and memberships with them."""

from stoker.resources.contract import Existing
from stoker.resources.keystone.base import DESCRIPTION, DOMAIN, ENABLED, NAME, InDomain
from stoker.resources.keystone.links import ROLES, WithRoles, grant_path, link_exists, link_path
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import JsonMap


class Group(WithRoles, InDomain):
    description = "A set of users who share roles."
    path, envelope = "/groups", "group"
    wire = {"domain": "domain_id", "roles": None}
    properties = {"name": NAME, "domain": DOMAIN, "description": DESCRIPTION, "roles": ROLES}

    def grant(self, resource: Existing, grant: JsonMap) -> str:
        return grant_path("group", resource.id, grant)


class User(WithRoles, InDomain):
    description = "An account that can log in."
    path, envelope = "/users", "user"
    wire = {"domain": "domain_id", "default_project": "default_project_id", "groups": None, "roles": None}
    cleared = {"email": None, "password": None, "default_project": None}
    properties = {
        "name": NAME,
        "domain": DOMAIN,
        "description": DESCRIPTION,
        "enabled": ENABLED,
        "email": Property("string", "The user's address.", update=True),
        "password": Property("string", "What the user logs in with.", update=True, secret=True),
        "default_project": Property(
            "string", "The scope of a login that asks for none.", update=True, refers_to="keystone.project"
        ),
        "groups": Property(
            "list", "Groups to join.", update=True, items=Property("string", refers_to="keystone.group")
        ),
        "roles": ROLES,
    }
    attributes = {
        "name": Attribute("string", "The user's name."),
        "default_project_id": Attribute("string", "The scope of a login that asks for none."),
        "domain_id": Attribute("string", "The user's domain."),
        "enabled": Attribute("boolean", "Whether the user can log in."),
        "password_expires_at": Attribute("string", "When the password runs out, if it does."),
    }

    def grant(self, resource: Existing, grant: JsonMap) -> str:
        return grant_path("user", resource.id, grant)

    def links(self, resource: Existing) -> list[str]:
        groups = resource.properties.get("groups", ())
        return super().links(resource) + [_membership(resource, group) for group in groups]

    async def live_properties(self, resource: Existing) -> JsonMap:
        live = await super().live_properties(resource)
        if groups := resource.properties.get("groups"):
            live["groups"] = [group for group in groups if await link_exists(resource, _membership(resource, group))]
        return live


def _membership(user: Existing, group: str) -> str:
    return link_path("groups", group, "users", user.id)
