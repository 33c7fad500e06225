"""A stack's template, environment and files, with hidden values masked."""

import asyncio

from fastapi import Response

from stoker.api.call import Call
from stoker.api.masking import hidden_names, masked_environment, shown_file, shown_template
from stoker.api.replies import reply
from stoker.api.routing import STACK, Router
from stoker.engine.language import shown_environment
from stoker.schemas.records import Stack

router = Router()


@router.serve("GET", STACK + "/template", "stacks:template")
async def show_template(call: Call) -> Response:
    """As it was given. In one that was generated from hidden values, such as a group's, every value is masked."""
    blueprint = await call.reader.blueprint(await call.stack(deleted=True))
    return reply(shown_template(blueprint.goal))


@router.serve("GET", STACK + "/environment", "stacks:environment")
async def show_environment(call: Call) -> Response:
    stack = await call.stack(deleted=True)
    environment = await asyncio.to_thread(shown_environment, await call.reader.blueprint(stack))
    return reply(masked_environment(environment, await _hidden_at_root(call, stack)))


@router.serve("GET", STACK + "/files", "stacks:files")
async def show_files(call: Call) -> Response:
    """Environment files are among them, and one that sets a hidden parameter is shown with that masked."""
    stack = await call.stack(deleted=True)
    files, hidden = (await call.reader.blueprint(stack)).goal.files.data, await _hidden_at_root(call, stack)
    return reply(await asyncio.to_thread(lambda: {name: shown_file(text, hidden) for name, text in files.items()}))


async def _hidden_at_root(call: Call, stack: Stack) -> set[str]:
    """Defaults and files pass down a tree unchanged, also to stacks that know nothing of those parameters."""
    root = await call.reader.stack(stack.root_id) or stack
    return await asyncio.to_thread(hidden_names, await call.reader.blueprint(root))
