"""The services that the sandbox runs, in the order in which their fixtures are made."""

SERVICES = [
    "stoker.sandbox.identity:Identity",
    "stoker.sandbox.glance:Glance",
    "stoker.sandbox.cinder.service:Cinder",
    "stoker.sandbox.nova.service:Nova",
]
