"""Sahara: data-processing clusters, the templates that they are built from, and the jobs that run on them."""

TYPES = {
    "OS::Sahara::NodeGroupTemplate": "templates:NodeGroupTemplate",
    "OS::Sahara::ClusterTemplate": "templates:ClusterTemplate",
    "OS::Sahara::Cluster": "cluster:Cluster",
    "OS::Sahara::ImageRegistry": "images:ImageRegistry",
    "OS::Sahara::DataSource": "jobs:DataSource",
    "OS::Sahara::JobBinary": "jobs:JobBinary",
    "OS::Sahara::Job": "jobs:Job",
}
