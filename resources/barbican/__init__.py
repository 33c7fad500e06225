"""Barbican: secrets, containers of them, and orders for new keys."""

TYPES = {
    "OS::Barbican::CertificateContainer": "containers:CertificateContainer",
    "OS::Barbican::GenericContainer": "containers:GenericContainer",
    "OS::Barbican::Order": "orders:Order",
    "OS::Barbican::RSAContainer": "containers:RSAContainer",
    "OS::Barbican::Secret": "secrets:Secret",
}
