"""Role grants and group memberships. Each is a path: PUT makes it, HEAD checks it and DELETE removes it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote

from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.resources.outcomes import Failed, Gone
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap

MADE = "links"  # in `data`: every link that may exist because of this resource

ROLES = Property(
    "list",
    "Roles to grant, each on one project or one domain.",
    update=True,
    items=Property(
        "map",
        fields={
            "role": Property("string", "The role.", required=True, refers_to="keystone.role"),
            "project": Property("string", "The project that it applies to.", refers_to="keystone.project"),
            "domain": Property("string", "The domain that it applies to.", refers_to="keystone.domain"),
        },
    ),
)


def link_path(*parts: object) -> str:
    return "".join(f"/{quote(str(part), safe='')}" for part in parts)


def grant_path(actor: str, actor_id: object, grant: JsonMap) -> str:
    scope = "project" if grant.get("project") else "domain"
    return link_path(f"{scope}s", grant.get(scope), f"{actor}s", actor_id, "roles", grant["role"])


def grants_in(properties: JsonMap) -> list[JsonMap]:
    """Those that are known so far."""
    grants = properties.get("roles")
    return [grant for grant in grants if isinstance(grant, dict)] if isinstance(grants, list) else []


async def link_exists(resource: Draft, path: str) -> bool:
    try:
        await resource.cloud.request("HEAD", "identity", path)
    except Gone:
        return False
    return True


async def set_links(resource: Draft, wanted: Sequence[str]) -> None:
    """Make these links, then remove the others that this resource has made."""
    stale = [path for path in resource.data.get(MADE, ()) if path not in wanted]
    resource.data[MADE] = [*wanted, *stale]
    if wanted:
        await resource.checkpoint()
    for path in wanted:
        try:
            await resource.cloud.put("identity", path)
        except Gone as error:  # one end of the link is missing, which need not be this resource
            raise Failed(str(error)) from error
    for path in stale:
        with suppress(Gone):
            await resource.cloud.delete("identity", path)
    resource.data[MADE] = list(wanted)


class WithRoles(ResourceType):
    """A type with a `roles` property."""

    def links(self, resource: Existing) -> list[str]:
        return [self.grant(resource, grant) for grant in grants_in(resource.properties)]

    def grant(self, resource: Existing, grant: JsonMap) -> str:
        raise NotImplementedError

    def validate(self, properties: JsonMap) -> Iterable[str]:
        for grant in grants_in(properties):
            if bool(grant.get("project")) == bool(grant.get("domain")):
                yield "Each entry of roles needs either a project or a domain, and not both."

    async def configure(self, resource: Existing) -> None:
        await set_links(resource, self.links(resource))

    def note_inherited(self, resource: Existing) -> None:
        """An adopted resource has made no links, but those that its properties named are its own."""
        resource.data.setdefault(MADE, self.links(replace(resource, properties=resource.previous)))

    async def update(self, resource: Existing) -> None:
        self.note_inherited(resource)
        await super().update(resource)
        await set_links(resource, self.links(resource))

    async def live_properties(self, resource: Existing) -> JsonMap:
        """Roles that were granted by other means are no drift."""
        live = await super().live_properties(resource)
        if grants := grants_in(resource.properties):
            live["roles"] = [grant for grant in grants if await link_exists(resource, self.grant(resource, grant))]
        return live
