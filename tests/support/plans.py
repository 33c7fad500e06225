"""Plans and their updates, over the API."""


async def plan(stack, template=None, **body):
    return (await stack.client.ok("POST", f"{stack.path}/plan", json={"template": template, **body}))["plan"]


async def apply(stack, template=None, *, planned=None, expect="UPDATE_COMPLETE", **body):
    """Returns the plan that was applied."""
    planned = planned or await plan(stack, template, **body)
    body |= {"template": template, "approval": planned["approval"]}
    await stack.client.ok("POST", f"{stack.path}/apply", json=body)
    await stack.wait(expect)
    return planned


def lines(planned):
    return {line["path"]: line for line in planned["resources"]}


def deeds(planned):
    return {line["path"]: line["action"] for line in planned["resources"]}


async def objects(stack):
    """The id of each resource of the tree, by path."""
    graph = await stack.client.ok("GET", f"{stack.path}/graph")
    return {each["path"]: each["id"] for each in graph["resources"]}
