from tests.support.examples.form import NOTE, Example

NEEDS = {
    "volume": ("OS::Cinder::Volume", {"size": 1}),
    "volume_type": ("OS::Cinder::VolumeType", {"name": "$unique"}),
    "specs": ("OS::Cinder::QoSSpecs", {"specs": {"read_iops_sec": "9"}}),
    "other_volume_type": ("OS::Cinder::VolumeType", {"name": "$unique"}),
}

EXAMPLES = {
    "OS::Cinder::QoSSpecs": Example({"specs": {"read_iops_sec": "9"}}, {"specs": {"write_iops_sec": "9"}}, admin=True),
    "OS::Cinder::Volume": Example({"size": 1}, {"size": 2}, {"image": "$image"}, ("volumes", {"status": "error"})),
    "OS::Cinder::VolumeAttachment": Example({"instance_uuid": "$server", "volume_id": "$volume"}),
    "OS::Cinder::VolumeType": Example({"name": "$unique"}, NOTE, admin=True),
    "OS::Cinder::EncryptedVolumeType": Example(
        {"volume_type": "$volume_type", "provider": "luks"},
        {"key_size": 256},
        {"volume_type": "$other_volume_type"},
        admin=True,
        setting=True,
    ),
    "OS::Cinder::QoSAssociation": Example(
        {"qos_specs": "$specs", "volume_types": ["$volume_type"]},
        {"volume_types": ["$other_volume_type"]},
        admin=True,
        setting=True,
    ),
    "OS::Cinder::Quota": Example(
        {"project": "$project", "volumes": 3}, {"volumes": 4}, {"project": "$other_project"}, admin=True, setting=True
    ),
}
