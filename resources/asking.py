"""For changes that a service accepts at once, makes later, and may drop without a word."""

from collections.abc import Awaitable, Callable
from typing import NoReturn

from stoker.resources.contract import Existing
from stoker.resources.outcomes import Failed, NotYet

FIRST_LOOK = 0.1  # seconds. Many such changes are quick, and an action may have several in a row


async def ask_once(
    resource: Existing, change: str, send: Callable[[], Awaitable[object]], patience: float = 300
) -> NoReturn:
    """Call it for as long as the change is seen not to be made. `change` follows "asked to" in a sentence."""
    asked = resource.progress.setdefault("asked", {})
    if change not in asked:
        await send()
        asked[change] = resource.elapsed
        raise NotYet(f"the service to {change}", seconds=FIRST_LOOK)
    if resource.elapsed - asked[change] >= patience:
        raise Failed(f"The service was asked to {change}, and agreed, but has not done it.")
    raise NotYet(f"the service to {change}")
