"""Magnum: Kubernetes clusters, and the templates that they are made from."""

TYPES = {
    "OS::Magnum::BayModel": "clusters:BayModel",
    "OS::Magnum::Cluster": "clusters:Cluster",
    "OS::Magnum::ClusterTemplate": "clusters:ClusterTemplate",
}
