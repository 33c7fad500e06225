"""Users in Keystone that belong to one incarnation, and that Stoker's own account makes.

Each has an empty project to itself. Both names hold the token, so whatever bears one is from an earlier try.
"""

from contextlib import suppress

from stoker.resources.cloud import Cloud
from stoker.resources.contract import Draft
from stoker.resources.outcomes import Failed, Gone
from stoker.schemas.values import JsonMap

ROLE = "heat_stack_user"  # allows nothing in other services, and clouds that ran Heat have it


def usual_name(resource: Draft) -> str:
    return f"stoker-guest-{resource.token}"


async def make(resource: Draft, name: str, password: str) -> JsonMap:
    """The ids of the user and its project."""
    own = resource.host.cloud_as(None)
    if not (roles := await own.list("identity", "/roles", "roles", query={"name": ROLE})):
        raise Failed(f"This takes a user in Keystone, which needs a role named {ROLE} there.")
    project = await _ensure(own, "project", usual_name(resource))
    user = await _ensure(own, "user", name, password=password)
    await own.put("identity", f"/projects/{project}/users/{user}/roles/{roles[0]['id']}")
    return {"user_id": user, "project_id": project}


async def exists(resource: Draft, name: str) -> bool:
    return bool(await _named(resource.host.cloud_as(None), "user", name))


async def remove(resource: Draft, name: str) -> None:
    own = resource.host.cloud_as(None)
    for kind, its_name in ("user", name), ("project", usual_name(resource)):
        for each in await _named(own, kind, its_name):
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
