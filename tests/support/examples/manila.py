from tests.support.examples.form import NOTE, RENAME, Example

NEEDS = {
    "directory": ("OS::Manila::SecurityService", {"type": "ldap"}),
}

EXAMPLES = {
    "OS::Manila::SecurityService": Example({"type": "ldap", "password": "a"}, {"user": "b"}, {"type": "kerberos"}),
    "OS::Manila::Share": Example(
        {"share_protocol": "NFS", "size": 1},
        NOTE | {"metadata": {"a": 1}},
        {"size": 2},
        ("shares", {"status": "error"}),
    ),
    "OS::Manila::ShareNetwork": Example({"neutron_subnet": "$subnet"}, {"security_services": ["$directory"]}),
    "OS::Manila::ShareType": Example(
        {"name": "$unique", "driver_handles_share_servers": False}, {"extra_specs": {"a": "b"}}, RENAME, admin=True
    ),
}
