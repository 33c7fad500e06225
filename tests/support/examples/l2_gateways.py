from tests.support.examples.form import RENAME, Example


def switch(name, **interface):
    return {"devices": [{"device_name": name, "interfaces": [{"name": "eth1", **interface}]}]}


NEEDS = {"l2_gateway": ("OS::Neutron::L2Gateway", RENAME | switch("top"))}

EXAMPLES = {
    "OS::Neutron::L2Gateway": Example(
        RENAME | switch("top", segmentation_id=[10]),
        switch("top", segmentation_id=[10, 11]),
        RENAME | switch("bottom"),
        admin=True,
        extension="l2-gateway",
    ),
    "OS::Neutron::L2GatewayConnection": Example(
        {"l2_gateway_id": "$l2_gateway", "network_id": "$net", "segmentation_id": 10},
        replace={"network_id": "$other_net"},
        admin=True,
        extension="l2-gateway-connection",
    ),
}
