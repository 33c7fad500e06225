"""How an example is written.

In its properties, "$name" stands for a reference to that entry of any file's `NEEDS`, "$unique" for a fresh name, and
"$image", "$flavor" and "$external_network" for what the cloud has. The key "after" only asks for its value to be made.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Example:
    properties: dict
    update: dict | None = None
    replace: dict | None = None
    error: tuple | None = None  # the sandbox's table, and the fields that put an object in an error state
    admin: bool = False
    extension: str | None = None  # of Neutron, which a real cloud may lack


RENAME = {"name": "$unique"}
NOTE = {"description": "changed"}
ERROR = {"status": "ERROR"}
