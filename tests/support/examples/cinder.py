from tests.support.examples.form import NOTE, Example

NEEDS = {
    "volume": ("OS::Cinder::Volume", {"size": 1}),
    "volume_type": ("OS::Cinder::VolumeType", {"name": "$unique"}),
    "specs": ("OS::Cinder::QoSSpecs", {"specs": {"read_iops_sec": "9"}}),
}

EXAMPLES = {
    "OS::Cinder::QoSSpecs": Example({"specs": {"read_iops_sec": "9"}}, {"specs": {"write_iops_sec": "9"}}, admin=True),
    "OS::Cinder::Volume": Example({"size": 1}, {"size": 2}, {"image": "$image"}, ("volumes", {"status": "error"})),
    "OS::Cinder::VolumeAttachment": Example({"instance_uuid": "$server", "volume_id": "$volume"}),
    "OS::Cinder::VolumeType": Example({"name": "$unique"}, NOTE, admin=True),
}
