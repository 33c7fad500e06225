heat_template_version: 2021-04-16

description: A private network with one subnet, and two ports on it.

parameters:
  cidr:
    type: string
    default: 192.0.2.0/24
  pool:
    description: The first and last of the addresses that ports may be given.
    type: json
    default: {start: 192.0.2.20, end: 192.0.2.150}

resources:
  network:
    type: OS::Neutron::Net

  subnet:
    type: OS::Neutron::Subnet
    properties:
      network: {get_resource: network}
      cidr: {get_param: cidr}
      allocation_pools: [{get_param: pool}]

  web_port:
    type: OS::Neutron::Port
    properties:
      network: {get_resource: network}
      fixed_ips: [{subnet: {get_resource: subnet}}]

  database_port:
    type: OS::Neutron::Port
    properties:
      network: {get_resource: network}
      fixed_ips: [{subnet: {get_resource: subnet}}]

outputs:
  web_address:
    value: {get_attr: [web_port, fixed_ips, 0, ip_address]}
  database_address:
    value: {get_attr: [database_port, fixed_ips, 0, ip_address]}
