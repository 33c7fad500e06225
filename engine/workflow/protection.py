"""Puts protections on and takes them off. `review/guards` and `lifecycle/consent` enforce them."""

from stoker.engine.binding.tree import Tree
from stoker.engine.context import Engine
from stoker.engine.store import safeguards
from stoker.schemas.errors import Busy, NoSuchResource, NotFound
from stoker.schemas.records import Stack
from stoker.schemas.status import Action


async def protect(engine: Engine, stack: Stack, path: str) -> None:
    if path and path not in dict((await Tree.read(engine, None, stack)).walk()):
        raise NoSuchResource(path, stack.name)
    async with engine.locked(stack.id) as trees:
        if trees.stacks[stack.id].action is Action.DELETE and trees.stacks[stack.id].traversal:
            raise Busy(f"Stack {stack.name} is being deleted.")
        await safeguards.protect(trees.connection, stack.id, path)


async def unprotect(engine: Engine, stack: Stack, path: str) -> None:
    async with engine.locked(stack.id) as trees:
        if not await safeguards.unprotect(trees.connection, stack.id, path):
            raise NotFound(f"{path or f'Stack {stack.name}'} has no protection of its own.")
