"""Trove: database servers, alone or in clusters."""

TYPES = {"OS::Trove::Cluster": "cluster:Cluster", "OS::Trove::Instance": "replicas:Replicated"}
