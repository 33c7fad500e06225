# A cluster on one machine: the API and two workers, on Postgres and RabbitMQ. docs/operations.md says how to start it.
name: stoker

x-stoker: &stoker
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file: [{ path: .env, required: false }] # for any other setting
  environment:
    # Without TLS, since the containers' network does not leave this machine.
    STOKER_DATABASE_URL: postgresql://stoker:${SERVERS_PASSWORD:?put it in deploy/.env}@postgres/stoker?sslmode=disable
    STOKER_AMQP_URL: amqp://stoker:${SERVERS_PASSWORD}@rabbitmq/
    STOKER_SECRET_KEY: ${STOKER_SECRET_KEY:?put it in deploy/.env}
    STOKER_AUTH: ${STOKER_AUTH:-token}
    STOKER_TOKEN: ${STOKER_TOKEN:-}
    STOKER_METRICS_TOKEN: ${STOKER_METRICS_TOKEN:-}
    STOKER_CLOUD: ${STOKER_CLOUD:-}
    STOKER_PUBLIC_URL: ${STOKER_PUBLIC_URL:-}
  volumes:
    - ./openstack:/etc/openstack:ro # holds clouds.yaml, which user 10001 must be able to read
  restart: unless-stopped
  stop_grace_period: 45s # time to drain
  depends_on:
    upgrade:
      condition: service_completed_successfully
    rabbitmq:
      condition: service_healthy

services:
  api:
    <<: *stoker
    command: [api, --host, 0.0.0.0]
    ports:
      - ${LISTEN_ADDRESS:-127.0.0.1}:8004:8004
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8004/readyz')"]
      interval: 10s

  worker:
    <<: *stoker
    command: [worker, --metrics-host, 0.0.0.0, --metrics-port, "9104"]
    deploy:
      replicas: 2

  upgrade:
    <<: *stoker
    command: [db, upgrade]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:16
    environment:
      POSTGRES_USER: stoker
      POSTGRES_PASSWORD: ${SERVERS_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=stoker]
      interval: 2s
      retries: 30

  # It has no volume, because nothing is lost with its messages.
  rabbitmq:
    image: rabbitmq:4
    environment:
      RABBITMQ_DEFAULT_USER: stoker
      RABBITMQ_DEFAULT_PASS: ${SERVERS_PASSWORD}
    restart: unless-stopped
    healthcheck:
      # Not rabbitmq-diagnostics: run as root before the server is up, it leaves a cookie that the server cannot read.
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/5672"]
      interval: 5s
      retries: 30

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [monitoring]
    command: [--config.file=/etc/prometheus/prometheus.yaml, --storage.tsdb.path=/prometheus]
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    secrets: [metrics_token]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    profiles: [monitoring]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${SERVERS_PASSWORD}
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/stoker.json:ro
    restart: unless-stopped

secrets:
  metrics_token:
    environment: STOKER_METRICS_TOKEN

volumes:
  postgres:
  prometheus:
