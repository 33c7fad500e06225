{{- $api := list . "api" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "stoker.name" $api }}
  labels: {{- include "stoker.labels" $api | nindent 4 }}
spec:
  replicas: {{ .Values.api.replicas }}
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: {{- include "stoker.labels" $api | nindent 6 }}
  template:
    metadata:
      labels: {{- include "stoker.labels" $api | nindent 8 }}
    spec:
      {{- include "stoker.pod" . | nindent 6 }}
      {{- include "stoker.spread" $api | nindent 6 }}
      containers:
        - name: api
          args: [api, --host, 0.0.0.0]
          {{- include "stoker.container" . | nindent 10 }}
          {{- include "stoker.settings" . | nindent 10 }}
          resources: {{ toJson .Values.api.resources }}
          ports:
            - { name: http, containerPort: 8004 }
          startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, failureThreshold: 60 }
          livenessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 5, failureThreshold: 6 }
          readinessProbe: { httpGet: { path: /readyz, port: http }, timeoutSeconds: 5 }
          lifecycle:
            preStop: { sleep: { seconds: 5 } } # until the Service has stopped sending to it
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "stoker.name" $api }}
  labels: {{- include "stoker.labels" $api | nindent 4 }}
spec:
  type: {{ .Values.api.service.type }}
  selector: {{- include "stoker.labels" $api | nindent 4 }}
  ports:
    - { name: http, port: {{ .Values.api.service.port }}, targetPort: http }
