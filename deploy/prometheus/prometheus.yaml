# For the compose file's `monitoring` profile. Docker's DNS gives one address for each replica.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: stoker-api
    authorization: { credentials_file: /run/secrets/metrics_token }
    dns_sd_configs: [{ names: [api], type: A, port: 8004 }]
  - job_name: stoker-worker
    authorization: { credentials_file: /run/secrets/metrics_token }
    dns_sd_configs: [{ names: [worker], type: A, port: 9104 }]
