"""Heat's own types, and views of a group's members."""

from tests.support.waiting import eventually


def heat(kind, /, **properties):
    return {"type": f"OS::Heat::{kind}", "properties": properties}


async def members(stack, group="group"):
    """The physical id of each, by name."""
    return {
        each["resource_name"]: each["physical_resource_id"] for each in await (await stack.child(group)).resources()
    }


async def batches(stack, action, group="group"):
    """The members on which the action began, in each pass over the group's stack that had any."""
    child = await stack.child(group)
    passes = []
    for event in await child.events(sort_dir="asc"):
        if event["resource_name"] == child.name:
            passes.append(set())
        elif event["resource_status"] == f"{action}_IN_PROGRESS":
            passes[-1].add(event["resource_name"])
    return [names for names in passes if names]


async def scaled(stack, group="group"):
    """The members, once no alarm is being served."""

    async def at_rest():
        return not (await stack.metadata(group))["scaling_in_progress"]

    await eventually(at_rest, "the scaling to end")
    return await members(stack, group)
