{{- $worker := list . "worker" }}
{{- $scaling := .Values.worker.autoscaling }}
{{- if $scaling.enabled }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ include "stoker.name" $worker }}
  labels: {{- include "stoker.labels" $worker | nindent 4 }}
spec:
  scaleTargetRef:
    name: {{ include "stoker.name" $worker }}
  minReplicaCount: {{ max 1 $scaling.minReplicas }}
  maxReplicaCount: {{ $scaling.maxReplicas }}
  fallback: { failureThreshold: 3, replicas: {{ .Values.worker.replicas }} }
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ required "worker.autoscaling.prometheus must be Prometheus's URL" $scaling.prometheus | quote }}
        # Running tasks count too, or workers that just keep up would be taken away.
        query: max(stoker_tasks_ready{namespace="{{ .Release.Namespace }}"} + stoker_tasks_running)
        threshold: {{ quote $scaling.tasksPerWorker }}
        ignoreNullValues: "false" # no data is a fault, and not an empty queue
{{- end }}
