from tests.support.examples.form import NOTE, RENAME, Example

HTTP = {"protocol": "HTTP", "protocol_port": 80}
POOL = {"listener": "$listener", "protocol": "HTTP", "lb_algorithm": "ROUND_ROBIN"}
L7 = {"listener": "$listener", "action": "REJECT"}
BROKEN = {"provisioning_status": "ERROR"}

NEEDS = {
    "balancer": ("OS::Octavia::LoadBalancer", {"vip_subnet": "$subnet"}),
    "listener": ("OS::Octavia::Listener", {"loadbalancer": "$balancer", **HTTP}),
    "pool": ("OS::Octavia::Pool", POOL),
    "l7": ("OS::Octavia::L7Policy", L7),
    "lb_flavor": ("OS::Octavia::FlavorProfile", {"flavor_data": "{}", "provider_name": "amphora"}),
    "lb_zone": ("OS::Octavia::AvailabilityZoneProfile", {"availability_zone_data": "{}", "provider_name": "amphora"}),
}

EXAMPLES = {
    "OS::Octavia::AvailabilityZone": Example({"availability_zone_profile": "$lb_zone"}, NOTE, admin=True),
    "OS::Octavia::AvailabilityZoneProfile": Example(NEEDS["lb_zone"][1], RENAME, admin=True),
    "OS::Octavia::Flavor": Example({"flavor_profile": "$lb_flavor"}, NOTE, admin=True),
    "OS::Octavia::FlavorProfile": Example(NEEDS["lb_flavor"][1], RENAME, admin=True),
    "OS::Octavia::HealthMonitor": Example(
        {"pool": "$pool", "type": "TCP", "delay": 5, "timeout": 2, "max_retries": 2}, {"delay": 6}
    ),
    "OS::Octavia::L7Policy": Example(L7, NOTE),
    "OS::Octavia::L7Rule": Example(
        {"l7policy": "$l7", "type": "PATH", "compare_type": "REGEX", "value": "a"}, {"value": "b"}
    ),
    "OS::Octavia::Listener": Example({"loadbalancer": "$balancer", **HTTP}, NOTE, {"protocol_port": 81}),
    "OS::Octavia::LoadBalancer": Example({"vip_subnet": "$subnet"}, NOTE, error=("loadbalancers", BROKEN)),
    "OS::Octavia::Pool": Example(POOL, {"lb_algorithm": "SOURCE_IP"}),
    "OS::Octavia::PoolMember": Example(
        {"pool": "$pool", "address": "10.7.0.9", "protocol_port": 80}, {"weight": 2}, {"protocol_port": 81}
    ),
    "OS::Octavia::Quota": Example({"project": "$project", "pool": 3}, {"pool": 4}, admin=True, setting=True),
}
