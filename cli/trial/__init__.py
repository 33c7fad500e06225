"""The contract suite: a private Stoker walks a resource type through its life cycle. docs/plugins.md explains it.

async with open_trial() as trial:
    network = {"net": ("OS::Neutron::Net", {})}
    await trial.check("OS::Neutron::Port", Example({"network": "$net"}, update={"name": "b"}, needs=network))
"""

from stoker.cli.trial.checks import Trial
from stoker.cli.trial.example import Example
from stoker.cli.trial.rig import open_trial
from stoker.cli.trial.stack import Breach

__all__ = ["Breach", "Example", "Trial", "open_trial"]
