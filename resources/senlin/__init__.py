"""Senlin: clusters of like nodes, and the rules that they are kept by."""

TYPES = {
    "OS::Senlin::Profile": "specs:Profile",
    "OS::Senlin::Policy": "specs:Policy",
    "OS::Senlin::Cluster": "cluster:Cluster",
    "OS::Senlin::Node": "node:Node",
    "OS::Senlin::Receiver": "receiver:Receiver",
}
