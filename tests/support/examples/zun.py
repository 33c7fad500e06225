from tests.support.examples.form import RENAME, Example

EXAMPLES = {
    "OS::Zun::Container": Example(
        {"image": "cirros", "command": "sleep 600", "networks": [{"network": "$subnet.network_id"}]},
        RENAME | {"cpu": 0.5, "memory": 256},
        RENAME | {"workdir": "/tmp"},
        ("zun_containers", {"status": "Error"}),
    ),
}
