heat_template_version: 2021-04-16
description: Servers that grow and shrink in number when a webhook is called, and are replaced one at a time.

parameters:
  image: {type: string, default: cirros}
  flavor: {type: string, default: m1.tiny}
  network: {type: string, default: private}
  cooldown:
    description: Seconds after a change in which further alarms are ignored.
    type: number
    default: 60

resources:
  servers:
    type: OS::Heat::AutoScalingGroup
    properties:
      min_size: 1
      max_size: 5
      cooldown: {get_param: cooldown}
      rolling_updates: {min_in_service: 1, max_batch_size: 1}
      resource:
        type: OS::Nova::Server
        properties:
          image: {get_param: image}
          flavor: {get_param: flavor}
          networks: [{network: {get_param: network}}]
          user_data_format: RAW

  grow:
    type: OS::Heat::ScalingPolicy
    properties:
      auto_scaling_group_id: {get_resource: servers}
      adjustment_type: change_in_capacity
      scaling_adjustment: 1

  shrink:
    type: OS::Heat::ScalingPolicy
    properties:
      auto_scaling_group_id: {get_resource: servers}
      adjustment_type: change_in_capacity
      scaling_adjustment: -1

outputs:
  grow_url:
    description: POST to it for one more server. Whoever has the URL can.
    value: {get_attr: [grow, alarm_url]}
  shrink_url:
    value: {get_attr: [shrink, alarm_url]}
  servers:
    value: {get_attr: [servers, refs]}
