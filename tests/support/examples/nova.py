from tests.support.examples.form import ERROR, Example

SERVER = {"image": "$image", "flavor": "$flavor", "networks": [{"subnet": "$subnet"}]}

NEEDS = {
    "server": ("OS::Nova::Server", SERVER),
}

EXAMPLES = {
    "OS::Nova::Flavor": Example({"ram": 64, "vcpus": 1}, {"extra_specs": {"a": "b"}}, {"ram": 128}, admin=True),
    "OS::Nova::FloatingIP": Example({"pool": "$external_network"}),
    "OS::Nova::FloatingIPAssociation": Example({"floating_ip": "$floating", "server_id": "$server"}),
    "OS::Nova::HostAggregate": Example({"name": "$unique"}, {"metadata": {"a": "b"}}, admin=True),
    "OS::Nova::KeyPair": Example({"name": "$unique"}),
    "OS::Nova::Server": Example(SERVER, {"metadata": {"a": "b"}}, {"user_data": "b"}, ("servers", ERROR)),
    "OS::Nova::ServerGroup": Example({}, replace={"policies": ["affinity"]}),
    "OS::Nova::Quota": Example(
        {"project": "$project", "cores": 3}, {"cores": 4}, {"project": "$other_project"}, admin=True, setting=True
    ),
}
