from tests.support.examples.form import RENAME, Example
from tests.support.examples.nova import SERVER

MEMBER = {"type": "OS::Neutron::Net"}
SCALED = {"resource": MEMBER, "min_size": 1, "max_size": 3}
STEP = {"auto_scaling_group_id": "$scaled", "adjustment_type": "change_in_capacity", "scaling_adjustment": 1}
DEPLOYED, INPUT = {"server": "$guest", "config": "$config"}, {"input_values": {"a": "b"}}
ALL_DEPLOYED = {"servers": {"a": "$guest"}, "config": "$config"}
STRUCTURED = {"config": "$structured"}
IGNITION = '{"ignition": {"version": "3.0.0"}}'
REMOTE = """
heat_template_version: 2021-04-16
parameters: {name: {type: string}}
resources: {net: {type: OS::Neutron::Net, properties: {name: {get_param: name}}}}
"""

NEEDS = {
    "scaled": ("OS::Heat::AutoScalingGroup", SCALED),
    "config": ("OS::Heat::SoftwareConfig", {"group": "script", "config": "true", "inputs": [{"name": "a"}]}),
    "structured": ("OS::Heat::StructuredConfig", {"config": {"a": "b"}, "inputs": [{"name": "a"}]}),
    "guest": ("OS::Nova::Server", SERVER | {"user_data_format": "SOFTWARE_CONFIG"}),
    "coreos": ("OS::Nova::Server", SERVER | {"user_data_format": "SOFTWARE_CONFIG", "user_data": IGNITION}),
    "handle": ("OS::Heat::WaitConditionHandle", {}),
    "signalling": ("OS::Nova::Server", SERVER | {"user_data_format": "RAW", "user_data": "$handle.curl_cli"}),
}

EXAMPLES = {
    "OS::Heat::AccessPolicy": Example({"AllowedResources": []}),
    "OS::Heat::AutoScalingGroup": Example(SCALED, {"min_size": 2}, attributes=["current_size", "refs", "refs_map"]),
    "OS::Heat::CloudConfig": Example({"cloud_config": {"a": 1}}, replace={"cloud_config": {"a": 2}}),
    "OS::Heat::Delay": Example({"min_wait": 0.01}, {"min_wait": 0.02}),
    "OS::Heat::DeployedServer": Example({"software_config_transport": "POLL_TEMP_URL"}, RENAME, uses="object-store"),
    "OS::Heat::InstanceGroup": Example(
        {"AvailabilityZones": ["nova"], "LaunchConfigurationName": "$launch", "Size": 0},
        {"Size": 1},
        {"Tags": [{"Key": "a", "Value": "b"}]},
        simulated=True,
    ),
    "OS::Heat::MultipartMime": Example({"parts": [{"config": "$config"}]}, replace={"parts": [{"config": "a"}]}),
    "OS::Heat::None": Example({"a": 1}),
    "OS::Heat::RandomString": Example({}, replace={"length": 8}),
    "OS::Heat::ResourceChain": Example(
        {"resources": [MEMBER["type"]]}, {"resources": [MEMBER["type"]] * 2}, {"concurrent": True}, attributes=["refs"]
    ),
    "OS::Heat::ResourceGroup": Example(
        {"resource_def": MEMBER},
        {"count": 2},
        {"index_var": "%n%"},
        attributes=["refs", "refs_map", "removed_rsrc_list"],
    ),
    "OS::Heat::ScalingPolicy": Example(STEP, {"scaling_adjustment": 2}),
    "OS::Heat::SoftwareComponent": Example(
        {"configs": [{"config": "true", "tool": "script"}]}, replace={"options": {"a": 1}}
    ),
    "OS::Heat::SoftwareConfig": Example({"config": "a"}, replace={"config": "b"}),
    "OS::Heat::SoftwareDeployment": Example(DEPLOYED, INPUT, {"signal_transport": "TEMP_URL_SIGNAL"}, simulated=True),
    "OS::Heat::SoftwareDeploymentGroup": Example(
        ALL_DEPLOYED, INPUT, {"signal_transport": "NO_SIGNAL"}, simulated=True
    ),
    "OS::Heat::Stack": Example(
        {"template": REMOTE, "parameters": {"name": "$unique"}}, {"parameters": {"name": "$unique"}}
    ),
    "OS::Heat::StructuredConfig": Example({"config": {"a": 1}}, replace={"config": {"a": 2}}),
    "OS::Heat::StructuredDeployment": Example(
        STRUCTURED | {"server": "$coreos"}, INPUT, {"signal_transport": "ZAQAR_SIGNAL"}, simulated=True
    ),
    "OS::Heat::StructuredDeploymentGroup": Example(
        ALL_DEPLOYED | STRUCTURED, INPUT, {"signal_transport": "HEAT_SIGNAL"}, simulated=True
    ),
    "OS::Heat::TestResource": Example({}, {"value": "b"}, {"update_replace_value": "b"}),
    "OS::Heat::UpdateWaitConditionHandle": Example({}),
    "OS::Heat::Value": Example({"value": "a"}, {"value": "b"}),
    "OS::Heat::WaitCondition": Example(
        {"handle": "$handle", "timeout": 60, "after": "$signalling"}, replace={"timeout": 90}, simulated=True
    ),
    "OS::Heat::WaitConditionHandle": Example({}, replace={"signal_transport": "TEMP_URL_SIGNAL"}, uses="object-store"),
}
