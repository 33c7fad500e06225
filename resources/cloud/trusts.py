"""What Stoker asks of Keystone as a service: who holds a token, and leave to act for them later."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from urllib.parse import quote

from stoker.resources.cloud.client import Cloud, Clouds
from stoker.resources.cloud.errors import Refused
from stoker.resources.outcomes import Failed, Gone, Transient
from stoker.schemas.values import JsonMap


@dataclass(frozen=True, slots=True)
class Holder:
    """What Keystone says about a token. The project's fields are empty for a token with another scope."""

    user_id: str
    username: str
    user_domain_id: str
    project_id: str
    project_domain_id: str
    roles: tuple[str, ...]
    is_admin_project: bool
    expires: float
    from_trust: bool = False


async def holder_of(clouds: Clouds, token: str) -> Holder | None:
    """None for a token that is unknown, expired or revoked.

    Keystone also says so of a token that is bound by access rules, since Stoker does not offer to enforce them.
    """
    try:
        answer = await clouds.open(None).get(
            "identity", "/auth/tokens", query={"nocatalog": "true"}, headers={"X-Subject-Token": token}
        )
    except Gone:
        return None
    facts = answer["token"]
    user, project = facts["user"], facts.get("project", {})
    return Holder(
        user_id=user["id"],
        username=user["name"],
        user_domain_id=user["domain"]["id"],
        project_id=project.get("id", ""),
        project_domain_id=project.get("domain", {}).get("id", ""),
        roles=tuple(role["name"] for role in facts.get("roles", ())),
        is_admin_project=facts.get("is_admin_project", True),  # absent where the cloud names no admin project
        expires=datetime.fromisoformat(facts["expires_at"]).timestamp(),
        from_trust="OS-TRUST:trust" in facts,
    )


def new_mark() -> str:
    """What a trust is found by if its id is lost. Keystone takes no name, so this is an expiry in the far future."""
    expiry = datetime(3000, 1, 1) + timedelta(seconds=secrets.randbelow(10**11))
    return f"{expiry.isoformat()}.000000Z"  # Keystone refuses an offset


async def delegate(clouds: Clouds, token: str, holder: Holder, mark: str) -> JsonMap:
    """A trust with the holder's roles; or the token itself, if Keystone will not let its holder delegate."""
    own = {"token": token, "project": holder.project_id}
    if holder.from_trust:  # as Sahara's is. Keystone answers 400 to a trust with an expiry under one without
        return own
    trust = {
        "trustor_user_id": holder.user_id,
        "trustee_user_id": (await clouds.open(None).account()).user_id,
        "project_id": holder.project_id,
        "roles": [{"name": role} for role in holder.roles],
        "impersonation": True,  # objects that belong to a user, such as key pairs, must be the caller's
        "expires_at": mark,
    }
    try:
        made = await clouds.open(own).post("identity", "/OS-TRUST/trusts", {"trust": trust})
    except Refused as error:
        if error.status in (403, 404):  # 404: a role that the token has, but that cannot be passed on
            return own
        raise
    return {"trust_id": made["trust"]["id"], "project": holder.project_id, "caller": own | {"expires": holder.expires}}


async def revoke(clouds: Clouds, credential: JsonMap) -> None:
    """Delete a trust by means of itself, as only its trustor may. Raises Transient if it is worth trying again.

    In place of the id, `credential` may hold the "mark" of a trust that was perhaps never made.
    """
    if "mark" in credential:
        credential = credential | {
            "trust_id": await _find(clouds.open(None), credential["mark"], credential["project"])
        }
    if trust_id := credential.get("trust_id"):
        try:
            await clouds.open(credential).delete("identity", f"/OS-TRUST/trusts/{quote(trust_id, safe='')}")
        except Transient:
            raise
        except Failed:
            await clouds.open(None).account()  # raises if it is our own login that is broken, and not the trust


async def _find(cloud: Cloud, mark: str, project: str) -> str | None:
    ours = {"trustee_user_id": (await cloud.account()).user_id}
    for trust in await cloud.list("identity", "/OS-TRUST/trusts", "trusts", query=ours):
        if trust["project_id"] == project and (trust["expires_at"] or "")[:19] == mark[:19]:  # to the second
            return str(trust["id"])
    return None
