{{/* Those that take a list take the root context and the name of a component. */}}

{{- define "stoker.name" -}}
{{ (first .).Release.Name | trunc 54 | trimSuffix "-" }}-{{ last . }}
{{- end }}

{{- define "stoker.labels" -}}
app.kubernetes.io/name: stoker
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "stoker.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false # a Service named stoker-something would set variables that look like settings
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: { type: RuntimeDefault }
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
volumes:
  - { name: tmp, emptyDir: { sizeLimit: 64Mi } }
  {{- with .Values.cloudsSecret }}
  - { name: clouds, secret: { secretName: {{ quote . }}, defaultMode: 288 } } # 0440
  {{- end }}
{{- end }}

{{- define "stoker.container" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: { drop: [ALL] }
volumeMounts:
  - { name: tmp, mountPath: /tmp }
  {{- if .Values.cloudsSecret }}
  - { name: clouds, mountPath: /etc/openstack, readOnly: true }
  {{- end }}
{{- end }}

{{- define "stoker.spread" -}}
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "stoker.labels" . | nindent 8 }}
{{- end }}

{{- define "stoker.settings" -}}
envFrom:
  - secretRef: { name: {{ quote .Values.secret }} }
env:
  - { name: HOME, value: /tmp }
  {{- range $name, $value := .Values.settings }}
  - name: {{ $name }}
    value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
  {{- end }}
{{- end }}
