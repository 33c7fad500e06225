"""The services that the sandbox runs, in the order in which their fixtures are made."""

SERVICES = [
    "stoker.sandbox.identity:Identity",
]
