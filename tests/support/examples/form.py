"""How an example is written: see `stoker.cli.trial.Example`.

Its needs are the entries of every file's `NEEDS`, and "$image", "$flavor" and "$external_network", which the cloud has.
"""

from dataclasses import dataclass

from stoker.cli import trial


@dataclass(frozen=True, kw_only=True)
class Example(trial.Example):
    admin: bool = False
    extension: str | None = None  # of Neutron, which a real cloud may lack
    uses: str | None = None  # a service that only some of its properties need
    simulated: bool = False  # it counts on the sandbox, such as on its guest


RENAME = {"name": "$unique"}
NOTE = {"description": "changed"}
ERROR = {"status": "ERROR"}
