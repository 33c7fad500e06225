from tests.support.examples.form import Example

EXAMPLES = {
    "OS::Ironic::Port": Example(
        {"node": "node-1", "address": "52:54:00:AA:00:01", "portgroup": "bond-1"},
        {"node": "node-2", "portgroup": "", "pxe_enabled": False, "extra": {"rack": "4"}},
        admin=True,
    ),
}
