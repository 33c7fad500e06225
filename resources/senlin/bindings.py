"""Attaches policies to clusters. Either of the two may ask for it, and each undoes only what it asked for."""

from collections.abc import Mapping

from stoker.resources.contract import Existing
from stoker.resources.outcomes import Gone
from stoker.resources.senlin import actions
from stoker.schemas.properties import Property

ASKED = "bindings"  # in `data`: each [cluster, policy] that may be attached because of this resource


def binding_list(other: str, description: str, default: list[object] | None = None) -> Property:
    fields = {
        other: Property("string", f"The {other}'s name or id.", required=True, refers_to=f"senlin.{other}"),
        "enabled": Property("boolean", "Whether the policy is in force there.", default=True),
    }
    return Property("list", description, default=default, update=True, items=Property("map", fields=fields))


async def attached(resource: Existing, cluster: str) -> dict[str, bool]:
    """Whether each policy of the cluster is enabled."""
    try:
        listed = await resource.cloud.list(actions.SERVICE, f"/clusters/{cluster}/policies", "cluster_policies")
    except Gone:
        return {}
    return {binding["policy_id"]: binding["enabled"] for binding in listed}


async def set_bindings(resource: Existing, wanted: Mapping[tuple[str, str], bool]) -> None:
    """Old ones are detached first, because a cluster takes only one policy of most types."""
    stale = [(cluster, policy) for cluster, policy in resource.data.get(ASKED, ()) if (cluster, policy) not in wanted]
    asked = [list(pair) for pair in (*stale, *wanted)]
    if asked != resource.data.get(ASKED, []):
        resource.data[ASKED] = asked
        await resource.checkpoint()
    clusters = {cluster for cluster, _ in asked}
    await actions.settle(resource, *clusters)
    live = {cluster: await attached(resource, cluster) for cluster in clusters}
    for cluster, policy in stale:
        if policy in live[cluster]:
            await actions.start_on_cluster(resource, cluster, "policy_detach", policy_id=policy)
    for (cluster, policy), enabled in wanted.items():
        if live[cluster].get(policy) != enabled:
            change = "policy_update" if policy in live[cluster] else "policy_attach"
            await actions.start_on_cluster(resource, cluster, change, policy_id=policy, enabled=enabled)
    resource.data[ASKED] = [list(pair) for pair in wanted]
