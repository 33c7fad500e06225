image:
  repository: stoker # build it from deploy/Dockerfile, and push it to your registry
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret that you make first. Its keys are variables: STOKER_DATABASE_URL, STOKER_AMQP_URL, STOKER_SECRET_KEY,
# STOKER_TOKEN in token mode, and STOKER_METRICS_TOKEN if Prometheus is to scrape the pods.
secret: stoker
# A Secret with the key clouds.yaml, and any certificates. It is mounted at /etc/openstack.
cloudsSecret: ""
# The variables that are not secret. docs/settings.md lists them.
settings: {}

api:
  replicas: 2
  service: { type: ClusterIP, port: 8004 }
  resources:
    requests: { cpu: 200m, memory: 192Mi }
    limits: { memory: 1Gi }

worker:
  replicas: 2 # unless it is autoscaled
  resources: # with no limit on the processor: a throttled worker loses its leases
    requests: { cpu: 500m, memory: 192Mi }
    limits: { memory: 1Gi }
  autoscaling: # needs KEDA
    enabled: false
    prometheus: "" # its URL
    minReplicas: 1 # at least one, for timers, time-outs and chores
    maxReplicas: 8
    tasksPerWorker: 150 # ready or running. Keep it below three quarters of STOKER_WORKER_SLOTS

# Needs the Prometheus operator.
podMonitor:
  enabled: false
  labels: {}

nodeSelector: {}
tolerations: []
