from tests.support.examples.form import RENAME, Example

MODEL = {"coe": "kubernetes", "image": "$image", "external_network": "$external_network", "docker_volume_size": 3}

NEEDS = {
    "model": ("OS::Magnum::ClusterTemplate", MODEL),
}

EXAMPLES = {
    "OS::Magnum::BayModel": Example(MODEL),
    "OS::Magnum::Cluster": Example(
        {"cluster_template": "$model"},
        {"node_count": 2},
        RENAME,
        ("container_clusters", {"status": "UPDATE_FAILED"}),
    ),
    "OS::Magnum::ClusterTemplate": Example(MODEL, {"public": True}, {"flavor": "$flavor"}, admin=True),
}
