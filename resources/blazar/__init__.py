"""Blazar: hosts that can be reserved, and leases on them."""

TYPES = {"OS::Blazar::Host": "reservations:Host", "OS::Blazar::Lease": "reservations:Lease"}
