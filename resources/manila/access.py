"""Who may mount a share, and where. A back end applies each rule some time after Manila has accepted it."""

from stoker.resources.contract import Existing
from stoker.resources.neutron.base import ever_asked
from stoker.resources.outcomes import Failed, NotYet
from stoker.schemas.properties import Property
from stoker.schemas.values import Json, JsonMap

SERVICE = "shared-file-system"
# Rules take cephx from 2.13, have their own state from 2.28, and IPv6 from 2.38.
VERSION = "2.38"
TRIED = "tried_rules"  # in `progress`: the ids of those that this action has added or tried to remove
RULE = {
    "access_to": Property("string", "Who is let in.", required=True),
    "access_type": Property("string", "What that names.", required=True, allowed=("ip", "user", "cert", "cephx")),
    "access_level": Property("string", "Left out, they may write.", allowed=("ro", "rw")),
}


async def export_paths(resource: Existing, url: str) -> list[str]:
    listed = await resource.cloud.get(SERVICE, f"{url}/export_locations", version=VERSION)
    return [location["path"] for location in listed["export_locations"]]


async def set_rules(resource: Existing, url: str) -> None:
    """Return once the wanted rules are in force. Rules that others added are left alone."""

    async def act(action: str, body: Json = None) -> Json:
        return await resource.cloud.post(SERVICE, f"{url}/action", {action: body}, version=VERSION)

    wanted = [_essence(rule) for rule in resource.properties["access_rules"]]
    former = [_essence(rule) for rule in resource.previous.get("access_rules", ())]
    asked = await ever_asked(resource, "rules", wanted, former)
    ours = [rule for rule in (await act("access_list"))["access_list"] if _essence(rule) in asked]
    if any(rule["state"] not in ("active", "error") for rule in ours):
        raise NotYet("Manila is changing the access rules")
    tried = resource.progress.setdefault(TRIED, [])
    if failed := [rule["access_to"] for rule in ours if rule["state"] == "error" and rule["id"] in tried]:
        raise Failed(f"Manila could not change the access of {', '.join(failed)}.")
    # Removals go first, since a client has only one rule. One that failed earlier is made anew.
    stale = [rule["id"] for rule in ours if rule["state"] == "error" or _essence(rule) not in wanted]
    for rule_id in stale:
        await act("deny_access", {"access_id": rule_id})
        tried.append(rule_id)
    present = [_essence(rule) for rule in ours]
    for rule in () if stale else wanted:
        if rule not in present:
            tried.append((await act("allow_access", rule))["access"]["id"])
            present.append(rule)
    if stale or len(present) > len(ours):
        raise NotYet("Manila is changing the access rules")
    resource.data["rules"] = wanted


def _essence(rule: JsonMap) -> JsonMap:
    return {name: rule.get(name) or "rw" for name in RULE}
