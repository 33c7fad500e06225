"""Octavia: load balancers and their parts."""

TYPES = {
    "OS::Octavia::LoadBalancer": "balancer:LoadBalancer",
    "OS::Octavia::Listener": "balancer:Listener",
    "OS::Octavia::Pool": "pools:Pool",
    "OS::Octavia::PoolMember": "pools:PoolMember",
    "OS::Octavia::HealthMonitor": "pools:HealthMonitor",
    "OS::Octavia::L7Policy": "l7:L7Policy",
    "OS::Octavia::L7Rule": "l7:L7Rule",
    "OS::Octavia::Flavor": "offerings:Flavor",
    "OS::Octavia::FlavorProfile": "offerings:FlavorProfile",
    "OS::Octavia::AvailabilityZone": "offerings:AvailabilityZone",
    "OS::Octavia::AvailabilityZoneProfile": "offerings:AvailabilityZoneProfile",
    "OS::Octavia::Quota": "quota:Quota",
}
