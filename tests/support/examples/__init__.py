"""An example of each type, for the contract suite. Every file here may define `EXAMPLES` and `NEEDS`: see form.py."""

import importlib
import pkgutil
import uuid


def _gathered(table):
    whole = {}
    for found in pkgutil.iter_modules(__path__, f"{__name__}."):
        part = getattr(importlib.import_module(found.name), table, {})
        assert not whole.keys() & part.keys(), f"{found.name} defines {whole.keys() & part.keys()} again"
        whole |= part
    return whole


EXAMPLES, NEEDS = _gathered("EXAMPLES"), _gathered("NEEDS")


class Filler:
    """Puts ids for "$name", making each object once. The key "after" only asks for its value to be made."""

    def __init__(self, trial, names):
        self.trial, self.known = trial, {key: getattr(names, key) for key in ("image", "flavor", "external_network")}

    async def fill(self, value):
        if isinstance(value, dict):
            filled = {key: await self.fill(item) for key, item in value.items()}
            return {key: item for key, item in filled.items() if key != "after"}
        if isinstance(value, list):
            return [await self.fill(item) for item in value]
        if value == "$unique":
            return f"trial-{uuid.uuid4().hex[:10]}"
        return await self._made(value[1:]) if isinstance(value, str) and value.startswith("$") else value

    async def _made(self, name):
        if name not in self.known:
            kind, properties = NEEDS[name]
            self.known[name] = await self.trial.make(kind, await self.fill(properties))
        return self.known[name]
