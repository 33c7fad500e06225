{{- $worker := list . "worker" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "stoker.name" $worker }}
  labels: {{- include "stoker.labels" $worker | nindent 4 }}
spec:
  {{- if not .Values.worker.autoscaling.enabled }}
  replicas: {{ .Values.worker.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: {{- include "stoker.labels" $worker | nindent 6 }}
  template:
    metadata:
      labels: {{- include "stoker.labels" $worker | nindent 8 }}
    spec:
      {{- include "stoker.pod" . | nindent 6 }}
      {{- include "stoker.spread" $worker | nindent 6 }}
      terminationGracePeriodSeconds: 45 # a worker drains for up to 25
      containers:
        - name: worker
          args: [worker, --metrics-host, 0.0.0.0, --metrics-port, "9104"]
          {{- include "stoker.container" . | nindent 10 }}
          {{- include "stoker.settings" . | nindent 10 }}
          resources: {{ toJson .Values.worker.resources }}
          ports:
            - { name: http, containerPort: 9104 }
          # The port opens once the worker has reached Postgres and RabbitMQ.
          startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, failureThreshold: 60 }
          livenessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 5, failureThreshold: 6 }
