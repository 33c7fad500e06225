"""Ironic: the network cards of bare-metal nodes."""

TYPES = {"OS::Ironic::Port": "port:Port"}
