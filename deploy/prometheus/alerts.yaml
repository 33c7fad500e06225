# Each API process reports the whole cluster's gauges, so they are combined with max or min, never sum.
groups:
  - name: stoker
    rules:
      - alert: StokerNoWorkers
        expr: max(stoker_workers) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No worker is alive, so no stack can make progress.
          runbook: docs/runbook.md#stokernoworkers
      - alert: StokerApiDown
        expr: absent(stoker_database_up)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No API process is being scraped.
          runbook: docs/runbook.md#stokerapidown
      - alert: StokerDatabaseDown
        expr: max(stoker_database_up) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No API process can reach Postgres.
          runbook: docs/runbook.md#stokerdatabasedown
      - alert: StokerBrokerDown
        expr: min(stoker_broker_up) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: An API process cannot reach RabbitMQ, so work is slower.
          runbook: docs/runbook.md#stokerbrokerdown
      - alert: StokerBacklogOld
        expr: max(stoker_oldest_ready_seconds) > 60 and max(stoker_workers) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Ready tasks wait over a minute for a worker.
          runbook: docs/runbook.md#stokerbacklogold
      - alert: StokerDeadLetters
        expr: max(stoker_queue_messages{queue="stoker.dead"}) > 0
        for: 15m
        labels: { severity: info }
        annotations:
          summary: There are messages that no worker could handle.
          runbook: docs/runbook.md#stokerdeadletters
      - alert: StokerLeasesExpiring
        expr: sum(increase(stoker_leases_expired_total[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Workers keep dying or freezing while they hold tasks.
          runbook: docs/runbook.md#stokerleasesexpiring
      - alert: StokerCloudErrors
        expr: >-
          sum by (service) (rate(stoker_cloud_calls_total{status=~"5..|429|none"}[5m]))
          / sum by (service) (rate(stoker_cloud_calls_total[5m])) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over a tenth of the calls to a service fail.
          runbook: docs/runbook.md#stokerclouderrors
      - alert: StokerApiErrors
        expr: >-
          sum(rate(stoker_api_request_seconds_count{status="5xx"}[5m]))
          / sum(rate(stoker_api_request_seconds_count[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over a twentieth of the API's answers are errors of its own.
          runbook: docs/runbook.md#stokerapierrors
