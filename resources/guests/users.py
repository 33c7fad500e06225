"""Users in Keystone that belong to one incarnation, and that Stoker's own account makes.

Each has an empty project to itself. Both are named after the token, so whatever bears the name is from an earlier try.
That account can change any user, so nothing here takes a name or an id: an adoption lets a tenant choose those.
"""

from contextlib import suppress

from stoker.resources.cloud import Cloud
from stoker.resources.contract import Draft
from stoker.resources.outcomes import Failed, Gone
from stoker.schemas.values import JsonMap

ROLE = "heat_stack_user"  # allows nothing in other services, and clouds that ran Heat have it


def name_of(resource: Draft) -> str:
    return f"stoker-guest-{resource.token}"


async def make(resource: Draft, password: str) -> JsonMap:
    """The ids of the user and its project."""
    own, name = resource.host.cloud_as(None), name_of(resource)
    if not (roles := await own.list("identity", "/roles", "roles", query={"name": ROLE})):
        raise Failed(f"This takes a user in Keystone, which needs a role named {ROLE} there.")
    project = await _ensure(own, "project", name)
    user = await _ensure(own, "user", name, password=password)
    await own.put("identity", f"/projects/{project}/users/{user}/roles/{roles[0]['id']}")
    return {"user_id": user, "project_id": project}


async def exists(resource: Draft) -> bool:
    return bool(await _named(resource.host.cloud_as(None), "user", name_of(resource)))


async def enable(resource: Draft, enabled: bool) -> None:
    own = resource.host.cloud_as(None)
    for each in await _named(own, "user", name_of(resource)):
        await own.request("PATCH", "identity", f"/users/{each}", {"user": {"enabled": enabled}})


async def remove(resource: Draft) -> None:
    own, name = resource.host.cloud_as(None), name_of(resource)
    for kind in "user", "project":
        for each in await _named(own, kind, name):
            with suppress(Gone):
                await own.delete("identity", f"/{kind}s/{each}")


async def _named(own: Cloud, kind: str, name: str) -> list[str]:
    query = {"name": name, "domain_id": (await own.account()).project_domain_id}
    return [each["id"] for each in await own.list("identity", f"/{kind}s", f"{kind}s", query=query)]


async def _ensure(own: Cloud, kind: str, name: str, **more: str) -> str:
    if found := await _named(own, kind, name):
        return found[0]
    body = {"name": name, "domain_id": (await own.account()).project_domain_id, **more}
    return str((await own.post("identity", f"/{kind}s", {kind: body}))[kind]["id"])
