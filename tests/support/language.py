"""Short ways to write templates, and to evaluate or validate them without a server."""

import pytest

from stoker.engine.language import UNBUILT, bind, make_goal
from stoker.engine.review.validation import validate
from stoker.resources.cloud import Clouds
from stoker.schemas.errors import Refusal
from stoker.schemas.goal import Identity
from stoker.schemas.settings import Settings
from stoker.schemas.values import Evaluated, select

IDENTITY = Identity("project", "stack", "stack-id")
NOTHING = {"type": "OS::Heat::None"}


def hot(version="2021-04-16", **sections):
    return {"heat_template_version": version, **sections}


def value(expression, **keys):
    return {"type": "OS::Heat::Value", "properties": {"value": expression}, **keys}


def blueprint_of(template, **body):
    return bind(make_goal(template, **body), IDENTITY)


def evaluated(expression, version="2021-04-16", peers=UNBUILT, files=None, **sections):
    template = hot(version, outputs={"it": {"value": expression}}, **sections)
    return blueprint_of(template, files=files).output("it", peers).value


class Built:
    """Peers that exist, given as their attributes. Those named in `hidden` hold secrets."""

    def __init__(self, hidden=(), **resources):
        self.resources, self.hidden = resources, hidden

    def reference(self, name):
        return Evaluated(f"id-of-{name}")

    def attribute(self, name, path):
        return Evaluated(select(self.resources[name], path), name in self.hidden)


async def validated(template, *, limits=None, cloud=None, options=None, **body):
    settings = Settings(database_url="postgresql://", secret_key="sixteen characters", **(limits or {}))
    cloud = cloud or Clouds(settings).open(None)
    return await validate(make_goal(template, **body), IDENTITY, settings, cloud, **(options or {}))


async def refusal(template, **more):
    with pytest.raises(Refusal) as caught:
        await validated(template, **more)
    return caught.value
