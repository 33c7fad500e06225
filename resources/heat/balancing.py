"""LoadBalancerNames: beside each instance, a group's nested stack holds its members of the load balancers' pools.

So an instance joins a pool once it is up, and leaves it before it is deleted, in scaling and in each rolling batch.
"""

from collections.abc import Iterable
from dataclasses import replace

from stoker.resources.composite import Child, Outline
from stoker.resources.contract import Draft
from stoker.resources.heat.group import child_of, member_definition
from stoker.resources.outcomes import Failed
from stoker.schemas.values import Json, JsonMap

ANY_BALANCER = "aws.load_balancer"  # a group may name one in plain text, which makes no dependency
JOINT = "-in-"  # in the name of a pool member, after that of its instance


def pool_member(membership: JsonMap, address: Json) -> JsonMap:
    return member_definition("OS::Octavia::PoolMember", membership | {"address": address})


async def memberships(resource: Draft) -> JsonMap:
    """The properties of a pool member, but for its address, for each pool of the group's load balancers."""
    found: JsonMap = {}
    subnet = next(iter(resource.properties.get("VPCZoneIdentifier", ())), None)
    for index, name in enumerate(dict.fromkeys(resource.properties.get("LoadBalancerNames", ()))):
        balancer = await resource.host.peer(name)
        if balancer is None or "pools" not in balancer.data:
            raise Failed(f"LoadBalancerNames has {name}, which is not an AWS load balancer of this stack.")
        found |= {f"{index}-{port}": each | {"subnet": subnet} for port, each in balancer.data["pools"].items()}
    return found


def instances(names: Iterable[str]) -> list[str]:
    return [name for name in names if JOINT not in name]


def without_pool_members(outline: Outline) -> Outline:
    members = [member for member in outline.members if JOINT not in member.name]
    return replace(outline, members=members, adopting=instances(outline.adopting))


def instances_of(child: Child) -> Child:
    assert isinstance(child.template, dict)
    return child_of({name: child.template["resources"][name] for name in instances(child.template["resources"])})


def with_pool_members(child: Child, outline: Outline) -> Child:
    """A pool member is in the batch of its instance. One that is not wanted any more stays until the last."""
    assert isinstance(child.template, dict)
    definitions = child.template["resources"]
    standing = {member.name: member.definition for member in outline.members if JOINT in member.name}
    joined = {name: each for name, each in standing.items() if child.batches and _instance(name) in definitions} | {
        f"{name}{JOINT}{pool}": pool_member(membership, {"get_attr": [name, "PublicIp"]})
        for name in definitions
        for pool, membership in outline.data.get("memberships", {}).items()
    }
    batches = [dict(batch) for batch in child.batches]
    batch_of = {name: batch for batch in batches for name in batch}
    for name in standing | joined:
        if _instance(name) in batch_of:
            batch_of[_instance(name)][name] = standing.get(name) if name in joined else None
    return child_of(definitions | joined, child.pause, batches)


def _instance(pool_member_name: str) -> str:
    return pool_member_name.partition(JOINT)[0]
