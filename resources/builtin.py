"""Stoker's own types. Each service's package lists its types in `TYPES`, and imports none of them."""

import importlib
import pkgutil

from stoker import resources

TYPES: dict[str, str] = {
    name: f"{package.name}.{place}"
    for package in pkgutil.iter_modules(resources.__path__, "stoker.resources.")
    if package.ispkg
    for name, place in getattr(importlib.import_module(package.name), "TYPES", {}).items()
}
