"""The snapshot of a resource, where that is a separate object: a server's image, or a volume's backup."""

import secrets
from collections.abc import Awaitable, Callable

from stoker.resources.contract import Existing

NAME = "copy_name"  # in `progress`, from the moment that a copy may have been asked for


async def copy_once(resource: Existing, key: str, find_or_make: Callable[[str], Awaitable[str]]) -> str:
    """The copy's id, which goes into `data[key]`. Its name is stored first, so that a lost reply makes no second."""
    progress = resource.progress
    if NAME not in progress:
        progress[NAME] = f"{resource.physical_name[-240:]}-{secrets.token_hex(4)}"
        await resource.checkpoint()
    if key not in progress:
        progress[key] = resource.data[key] = await find_or_make(progress[NAME])
        await resource.checkpoint()
    return str(progress[key])
