apiVersion: v2
name: stoker
description: Stoker's API and workers. Postgres and RabbitMQ are yours to supply.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0" # for the sleep before a pod stops
