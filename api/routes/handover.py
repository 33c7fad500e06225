"""Export and abandon. (To adopt is to create, with `adopt_stack_data`.)"""

from fastapi import Response

from stoker.api.call import Call
from stoker.api.replies import reply
from stoker.api.routing import STACK, Router
from stoker.api.starting import delegated
from stoker.engine.requests import handover

router = Router()


@router.serve("GET", STACK + "/export", "stacks:export")
async def export_stack(call: Call) -> Response:
    """The answer holds the stack's secrets, which is why it has a rule of its own."""
    return reply(await handover.export(call.engine, await call.stack()))


@router.serve("DELETE", STACK + "/abandon", "stacks:abandon")
async def abandon_stack(call: Call) -> Response:
    """Forget the stack, leave its objects as they are, and answer with its export."""
    stack = await call.stack()
    async with delegated(call) as options:
        return reply(await handover.abandon(call.engine, stack, options))
