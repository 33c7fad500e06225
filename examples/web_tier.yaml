heat_template_version: 2021-04-16

description: >
  A web server behind a floating IP, with its pages on a volume. The port, the address and the volume are resources of
  their own, so they pass to the new server when a change of greeting replaces it.

parameters:
  image:
    type: string
    default: cirros
    constraints: [{custom_constraint: glance.image}]
  flavor:
    type: string
    default: m1.tiny
    constraints: [{custom_constraint: nova.flavor}]
  external_network:
    type: string
    default: public
    constraints: [{custom_constraint: neutron.network}]
  greeting:
    type: string
    default: Hello
  volume_size:
    description: In GiB. An update can make it larger.
    type: number
    default: 1

resources:
  network:
    type: OS::Neutron::Net

  subnet:
    type: OS::Neutron::Subnet
    properties:
      network: {get_resource: network}
      cidr: 192.0.2.0/24

  router:
    type: OS::Neutron::Router
    properties:
      external_gateway_info: {network: {get_param: external_network}}

  uplink:
    type: OS::Neutron::RouterInterface
    properties:
      router: {get_resource: router}
      subnet: {get_resource: subnet}

  http_only:
    type: OS::Neutron::SecurityGroup
    properties:
      rules:
        - {protocol: tcp, port_range_min: 80, port_range_max: 80}

  port:
    type: OS::Neutron::Port
    depends_on: subnet
    properties:
      network: {get_resource: network}
      security_groups: [{get_resource: http_only}]

  address:
    type: OS::Neutron::FloatingIP
    depends_on: uplink
    properties:
      floating_network: {get_param: external_network}
      port_id: {get_resource: port}

  pages:
    type: OS::Cinder::Volume
    properties:
      size: {get_param: volume_size}

  server:
    type: OS::Nova::Server
    properties:
      image: {get_param: image}
      flavor: {get_param: flavor}
      networks: [{port: {get_resource: port}}]
      block_device_mapping: [{device_name: vdb, volume_id: {get_resource: pages}}]
      user_data_format: RAW
      user_data:
        str_replace:
          params: {GREETING: {get_param: greeting}}
          template: |
            #!/bin/sh
            mkdir -p /srv/www
            blkid /dev/vdb | grep -q TYPE || mkfs.ext4 /dev/vdb
            mount /dev/vdb /srv/www
            cat > /srv/www/index.html <<'END'
            GREETING
            END
            busybox httpd -p 80 -h /srv/www

outputs:
  url:
    value:
      make_url: {scheme: http, host: {get_attr: [address, floating_ip_address]}}
