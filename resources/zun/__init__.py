"""Zun: containers that run without a cluster."""

TYPES = {"OS::Zun::Container": "container:Container"}
