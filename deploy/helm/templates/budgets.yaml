{{- range $component := list "api" "worker" }}
{{- $it := list $ $component }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "stoker.name" $it }}
  labels: {{- include "stoker.labels" $it | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "stoker.labels" $it | nindent 6 }}
{{- end }}
