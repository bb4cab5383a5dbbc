{{- if .Values.dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
{{- if eq (base $path) "agents.json" | ternary $.Values.agent.enabled $.Values.broker.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "fieldwarden.fullname" $ }}-dashboard-{{ base $path | trimSuffix ".json" }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- merge (include "fieldwarden.labels" $ | fromYaml) $.Values.dashboards.labels | toYaml | nindent 4 }}
  {{- with $.Values.dashboards.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{- /* The sidecar puts every chart's files in one folder. */}}
  fieldwarden-{{ base $path }}: |
    {{- include "fieldwarden.withPageUrl" (list $ ($.Files.Get $path)) | trim | nindent 4 }}
{{- end }}
{{- else }}
{{- fail "files/dashboards has no dashboards; check out with symbolic links" }}
{{- end }}
{{- end }}
