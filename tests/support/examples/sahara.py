from tests.support.examples.form import NOTE, Example
from tests.support.examples.glance import IMAGE

FAKE = {"plugin_name": "fake", "hadoop_version": "0.1"}
NODES = FAKE | {"flavor": "$flavor", "node_processes": ["namenode", "jobtracker"]}
LAYOUT = FAKE | {"node_groups": [{"name": "all", "count": 1, "node_group_template_id": "$node_group"}]}
CLUSTER = FAKE | {"cluster_template_id": "$layout", "default_image_id": "sahara-fake"}
CLUSTER |= {"neutron_management_network": "$subnet.network_id"}
BINARY = {"url": "swift://jobs/count.pig", "credentials": {"user": "a", "password": "b"}}

NEEDS = {
    "node_group": ("OS::Sahara::NodeGroupTemplate", NODES),
    "layout": ("OS::Sahara::ClusterTemplate", LAYOUT),
    "binary": ("OS::Sahara::JobBinary", BINARY),
    "own_image": ("OS::Glance::WebImage", IMAGE),
}

EXAMPLES = {
    "OS::Sahara::DataSource": Example({"type": "hdfs", "url": "hdfs://a.invalid/in"}, NOTE),
    "OS::Sahara::Cluster": Example(CLUSTER, error=("sahara_clusters", {"status": "Error"})),
    "OS::Sahara::ClusterTemplate": Example(LAYOUT, NOTE, {"use_autoconfig": False}),
    "OS::Sahara::ImageRegistry": Example(
        {"image": "$own_image", "username": "a"}, {"tags": ["fake"]}, setting=True, simulated=True
    ),
    "OS::Sahara::Job": Example({"type": "Pig", "mains": ["$binary"]}, NOTE, {"type": "Hive"}),
    "OS::Sahara::JobBinary": Example(BINARY, NOTE),
    "OS::Sahara::NodeGroupTemplate": Example(NODES, NOTE),
}
