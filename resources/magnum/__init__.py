"""Magnum: Kubernetes clusters, and the templates that they are made from."""

TYPES = {
    "OS::Magnum::BayModel": "templates:BayModel",
    "OS::Magnum::Cluster": "clusters:Cluster",
    "OS::Magnum::ClusterTemplate": "templates:ClusterTemplate",
}
