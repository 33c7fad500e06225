"""Nova's types."""

TYPES = {
    "OS::Nova::Flavor": "flavor:Flavor",
    "OS::Nova::FloatingIP": "floating:FloatingIP",
    "OS::Nova::FloatingIPAssociation": "floating:FloatingIPAssociation",
    "OS::Nova::HostAggregate": "aggregate:HostAggregate",
    "OS::Nova::KeyPair": "keypair:KeyPair",
    "OS::Nova::Quota": "quota:Quota",
    "OS::Nova::Server": "server:Server",
    "OS::Nova::ServerGroup": "server_group:ServerGroup",
}
