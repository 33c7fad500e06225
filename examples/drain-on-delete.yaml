heat_template_version: 2021-04-16

description: >
  A worker that finishes its jobs before it goes. The server first runs the drain script, and is deleted or suspended
  only once its agent has reported success. As the member of a group, it drains on scale-in too. The image needs
  os-collect-config and the script hook.

parameters:
  image:
    type: string
    default: cirros
  flavor:
    type: string
    default: m1.tiny
  network:
    type: string
    default: private

resources:
  worker:
    type: OS::Nova::Server
    properties:
      image: {get_param: image}
      flavor: {get_param: flavor}
      networks: [{network: {get_param: network}}]
      user_data_format: SOFTWARE_CONFIG

  drain_script:
    type: OS::Heat::SoftwareConfig
    properties:
      group: script
      inputs:
        - name: grace_seconds
          type: Number
          default: 300
      config: |
        #!/bin/sh
        systemctl kill --signal=TERM jobs.service
        timeout "$grace_seconds" sh -c 'while systemctl --quiet is-active jobs.service; do sleep 1; done'

  drain:
    type: OS::Heat::SoftwareDeployment
    properties:
      server: {get_resource: worker}
      config: {get_resource: drain_script}
      actions: [DELETE, SUSPEND]

outputs:
  server_id:
    value: {get_resource: worker}
