from tests.support.examples.form import RENAME, Example

# Senlin fails to validate a server that has no networks.
SERVER = {"image": "$image", "flavor": "$flavor", "networks": [{"network": "$subnet.network_id"}]}
PROFILE = {"type": "os.nova.server-1.0", "properties": SERVER}

NEEDS = {
    "profile": ("OS::Senlin::Profile", PROFILE),
    "cluster": ("OS::Senlin::Cluster", {"profile": "$profile"}),
}

EXAMPLES = {
    "OS::Senlin::Cluster": Example({"profile": "$profile"}, RENAME),
    "OS::Senlin::Policy": Example({"type": "senlin.policy.deletion-1.0", "properties": {"criteria": "RANDOM"}}, RENAME),
    "OS::Senlin::Profile": Example(PROFILE, RENAME),
    "OS::Senlin::Receiver": Example({"cluster": "$cluster", "action": "CLUSTER_SCALE_OUT"}),
    "OS::Senlin::Node": Example({"profile": "$profile"}, RENAME, error=("senlin_nodes", {"status": "ERROR"})),
}
