apiVersion: 1
providers:
  - { name: Stoker, type: file, options: { path: /etc/grafana/dashboards } }
