"""The members of a nested stack as they stand, which in the middle of a rollout is not what its goal says."""

from dataclasses import replace

from stoker.engine.binding.reader import NestedView
from stoker.engine.language import Blueprint
from stoker.engine.planning.inheritance import revised_names
from stoker.resources.composite import Member
from stoker.schemas.goal import Document
from stoker.schemas.records import Incarnation
from stoker.schemas.status import Status

BEGUN = "batches begun"  # in the owner's data: how many of its nested stack's `Goal.batches`
REVISED = {"description": "Its template files have changed since."}  # so that it equals no wanted definition


async def standing_members(nested: NestedView, owner: Incarnation, above: Blueprint) -> list[Member]:
    """Each with the definition that it was last given. `above` is what the owner's stack is to become."""
    inner = await nested.blueprint()
    batches, begun = inner.goal.batches, owner.state.data.get(BEGUN, 0)
    unreached = {name: before for batch in batches[begun:] for name, before in batch.items() if before}
    unfinished = batches[begun - 1] if batches and begun and nested.stack.status is not Status.COMPLETE else {}
    if unreached:
        template = inner.goal.template.data | {"resources": inner.template.resources | unreached}
        inner = Blueprint(replace(inner.goal, template=Document(template)), inner.identity)
    revised = revised_names(inner, above.goal.files, above.registry.for_child(owner.name, None))

    def standing(member: Member) -> Member:
        definition = inner.template.resources[member.name]
        if member.name in revised:
            definition = definition | REVISED
        return replace(member, definition=definition, changing=member.changing or member.name in unfinished)

    members = await nested.members()
    return list(map(standing, members) if batches or revised else members)
