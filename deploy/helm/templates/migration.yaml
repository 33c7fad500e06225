{{- $upgrade := list . "upgrade" }}
# It runs before any new pod starts. Old pods accept the newer schema.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "stoker.name" $upgrade }}
  labels: {{- include "stoker.labels" $upgrade | nindent 4 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  template:
    metadata:
      labels: {{- include "stoker.labels" $upgrade | nindent 8 }}
    spec:
      {{- include "stoker.pod" . | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: upgrade
          args: [db, upgrade]
          {{- include "stoker.container" . | nindent 10 }}
          resources: {{ toJson .Values.api.resources }}
          env:
            - name: STOKER_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: {{ quote .Values.secret }}, key: STOKER_DATABASE_URL }
