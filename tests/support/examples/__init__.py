"""An example of each type, for the contract suite. Every file here may define `EXAMPLES` and `NEEDS`: see form.py."""

import importlib
import pkgutil


def _gathered(table):
    whole = {}
    for found in pkgutil.iter_modules(__path__, f"{__name__}."):
        part = getattr(importlib.import_module(found.name), table, {})
        assert not whole.keys() & part.keys(), f"{found.name} defines {whole.keys() & part.keys()} again"
        whole |= part
    return whole


EXAMPLES, NEEDS = _gathered("EXAMPLES"), _gathered("NEEDS")
