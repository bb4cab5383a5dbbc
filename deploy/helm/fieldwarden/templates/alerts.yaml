{{- if .Values.alerts.enabled }}
{{- $rules := include "fieldwarden.withPageUrl" (list . (.Files.Get "files/alerts.yaml")) | fromYaml }}
{{- /* Only for what this release runs: without a broker here, FieldwardenAbsent would always fire. */}}
{{- $groups := list }}
{{- range $rules.groups | required "files/alerts.yaml has no rules; check out with symbolic links" }}
{{- if eq .name "fieldwarden-agent" | ternary $.Values.agent.enabled $.Values.broker.enabled }}
{{- $groups = append $groups . }}
{{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "fieldwarden.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "fieldwarden.labels" . | fromYaml) .Values.alerts.labels | toYaml | nindent 4 }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
