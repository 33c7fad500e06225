"""Roles, and their grants to users and groups that exist elsewhere."""

from collections.abc import Iterable
from typing import ClassVar

from stoker.resources.contract import Existing
from stoker.resources.keystone.base import NAME, InDomain
from stoker.resources.keystone.links import MADE, ROLES, WithRoles, grant_path, grants_in, link_exists, set_links
from stoker.resources.outcomes import Failed, Gone
from stoker.schemas.properties import Property
from stoker.schemas.status import Action
from stoker.schemas.values import JsonMap


class Role(InDomain):
    description = "A name that policies give rights to."
    path, envelope = "/roles", "role"
    wire = {"domain": "domain_id"}
    properties = {
        "name": NAME,
        "domain": Property("string", "Confines the role to one domain.", refers_to="keystone.domain"),
    }


class RoleAssignment(WithRoles):
    """There is no object but the grants, which have no ids."""

    service = "identity"
    actor: ClassVar[str]

    def grant(self, resource: Existing, grant: JsonMap) -> str:
        return grant_path(self.actor, resource.properties[self.actor], grant)

    def claims(self, properties: JsonMap) -> Iterable[str]:
        """A grant made twice exists once, so the old holder's clean-up would take it from the new."""
        return (grant_path(self.actor, properties.get(self.actor), grant) for grant in grants_in(properties))

    async def observe(self, resource: Existing) -> JsonMap:
        if resource.action is Action.DELETE:
            raise Gone  # each DELETE was answered, and Keystone acts before it answers
        if missing := [path for path in resource.data.get(MADE, ()) if not await link_exists(resource, path)]:
            raise Failed(f"These grants no longer exist: {', '.join(missing)}.")
        return {}

    async def delete(self, resource: Existing) -> None:
        self.note_inherited(resource)
        await set_links(resource, [])

    async def release(self, resource: Existing) -> bool:
        await self.delete(resource)
        return True

    async def restore(self, resource: Existing) -> None:
        await self.configure(resource)


class UserRoleAssignment(RoleAssignment):
    description = "Grants roles to a user."
    actor = "user"
    properties = {
        "user": Property(
            "string", "An id, a name, or name{domain}.", required=True, update=True, refers_to="keystone.user"
        ),
        "roles": ROLES,
    }


class GroupRoleAssignment(RoleAssignment):
    description = "Grants roles to a group."
    actor = "group"
    properties = {
        "group": Property(
            "string", "An id, a name, or name{domain}.", required=True, update=True, refers_to="keystone.group"
        ),
        "roles": ROLES,
    }
