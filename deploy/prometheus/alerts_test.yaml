# promtool test rules deploy/prometheus/alerts_test.yaml. Each case asserts on all that fires, so on what does not too.
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a busy cluster that loses one worker and a few calls is quiet
    interval: 1m
    input_series:
      - &database { series: stoker_database_up, values: 1x30 }
      - { series: stoker_broker_up, values: 1x30 }
      - { series: stoker_workers, values: 2x30 }
      - { series: stoker_oldest_ready_seconds, values: 20x30 }
      - { series: 'stoker_queue_messages{queue="stoker.bulk"}', values: 500x30 }
      - { series: stoker_leases_expired_total, values: 0x3 200x26 }
      - { series: 'stoker_cloud_calls_total{service="network",status="404"}', values: 0+100x30 }
      - { series: 'stoker_cloud_calls_total{service="network",status="503"}', values: 0+1x30 }
      - { series: 'stoker_api_request_seconds_count{status="4xx"}', values: 0+100x30 }
      - { series: 'stoker_api_request_seconds_count{status="5xx"}', values: 0+1x30 }
    promql_expr_test:
      - { expr: &firing 'count by (alertname, service) (ALERTS{alertstate="firing"})', eval_time: 20m, exp_samples: [] }

  - name: with no worker only that is said, once, and not during a restart
    interval: 1m
    input_series:
      - *database
      - { series: 'stoker_workers{instance="a"}', values: 1 0 1 0x27 }
      - { series: 'stoker_workers{instance="b"}', values: 1 0 1 0x27 }
      - { series: stoker_oldest_ready_seconds, values: 0+60x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 1m, exp_samples: [] }
      - { expr: *firing, eval_time: 20m, exp_samples: [{ labels: '{alertname="StokerNoWorkers"}', value: 1 }] }

  - name: the API disappears
    interval: 1m
    input_series:
      - { series: stoker_database_up, values: 1 1 stale }
    promql_expr_test:
      - { expr: *firing, eval_time: 5m, exp_samples: [{ labels: '{alertname="StokerApiDown"}', value: 1 }] }

  - name: Postgres is down
    interval: 1m
    input_series:
      - { series: stoker_database_up, values: 1 0x9 }
    promql_expr_test:
      - { expr: *firing, eval_time: 3m, exp_samples: [{ labels: '{alertname="StokerDatabaseDown"}', value: 1 }] }

  - name: one API process has lost the broker
    interval: 1m
    input_series:
      - *database
      - { series: 'stoker_broker_up{instance="a"}', values: 0x30 }
      - { series: 'stoker_broker_up{instance="b"}', values: 1x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 6m, exp_samples: [{ labels: '{alertname="StokerBrokerDown"}', value: 1 }] }

  - name: the workers fall behind
    interval: 1m
    input_series:
      - *database
      - { series: stoker_workers, values: 2x30 }
      - { series: stoker_oldest_ready_seconds, values: 90x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 6m, exp_samples: [{ labels: '{alertname="StokerBacklogOld"}', value: 1 }] }

  - name: a dead letter is left lying
    interval: 1m
    input_series:
      - *database
      - { series: 'stoker_queue_messages{queue="stoker.dead"}', values: 1x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 16m, exp_samples: [{ labels: '{alertname="StokerDeadLetters"}', value: 1 }] }

  - name: workers die again and again
    interval: 1m
    input_series:
      - *database
      - { series: stoker_leases_expired_total, values: 0+3x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 20m, exp_samples: [{ labels: '{alertname="StokerLeasesExpiring"}', value: 1 }] }

  - name: one service does not answer, and is named
    interval: 1m
    input_series:
      - *database
      - { series: 'stoker_cloud_calls_total{service="compute",status="none"}', values: 0+5x30 }
      - { series: 'stoker_cloud_calls_total{service="network",status="200"}', values: 0+1000x30 }
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: [{ labels: '{alertname="StokerCloudErrors",service="compute"}', value: 1 }]

  - name: the API fails a tenth of its requests
    interval: 1m
    input_series:
      - *database
      - { series: 'stoker_api_request_seconds_count{status="2xx"}', values: 0+90x30 }
      - { series: 'stoker_api_request_seconds_count{status="5xx"}', values: 0+10x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 15m, exp_samples: [{ labels: '{alertname="StokerApiErrors"}', value: 1 }] }
