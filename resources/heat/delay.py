"""OS::Heat::Delay: holds back whatever depends on it."""

import random

from stoker.resources.contract import Existing, ResourceType
from stoker.resources.outcomes import Cause, Gone, NotYet
from stoker.schemas.properties import Property
from stoker.schemas.status import Action
from stoker.schemas.values import JsonMap


def wait_until(resource: Existing, seconds: float, cause: Cause) -> None:
    """Return once the current action has lasted this long."""
    if resource.elapsed < seconds:
        raise NotYet(f"{seconds:g} seconds to pass", cause, seconds - resource.elapsed)


class Delay(ResourceType):
    description = "Takes a set time, plus a random one, to complete. It spreads out work that would all start at once."
    effects = False
    properties = {
        "min_wait": Property("number", "Seconds that it always waits.", default=0, update=True, range=(0, None)),
        "max_jitter": Property("number", "The most seconds added at random.", default=0, update=True, range=(0, None)),
        "jitter_multiplier": Property(
            "number", "Scales the random part, say by the size of a group.", default=1.0, update=True, range=(0, None)
        ),
        "actions": Property(
            "list",
            "The actions that are delayed.",
            default=["CREATE"],
            update=True,
            allowed=("CREATE", "DELETE", "SUSPEND", "RESUME"),
        ),
    }

    async def delete(self, resource: Existing) -> None:
        """There is nothing to ask for: `observe` says when it is gone."""

    async def observe(self, resource: Existing) -> JsonMap:
        given = resource.properties
        if resource.action in given["actions"]:
            jitter = given["max_jitter"] * given["jitter_multiplier"] * random.random()
            resource.progress.setdefault("seconds", given["min_wait"] + jitter)
            wait_until(resource, resource.progress["seconds"], Cause.TIMER)
        if resource.action == Action.DELETE:
            raise Gone
        return {}
