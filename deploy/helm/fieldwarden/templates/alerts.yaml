{{- if .Values.alerts.enabled }}
{{- $rules := include "fieldwarden.withPageUrl" (list . (.Files.Get "files/alerts.yaml")) | fromYaml }}
{{- $thresholds := .Values.alerts.thresholds | default dict }}
{{- $waits := .Values.alerts.waits | default dict | deepCopy }}
{{- range $rules.groups }}
{{- range $rule := .rules }}
{{- if hasKey $thresholds .alert }}
{{- $_ := set $rule "expr" (regexReplaceAll `> [0-9.]+(\s*)$` .expr (printf "> %v${1}" (get $thresholds .alert))) }}
{{- end }}
{{- with get $waits .alert }}{{ $_ := set $rule "for" . }}{{ end }}
{{- $_ := unset $waits .alert }}
{{- with $.Values.alerts.runbookUrl }}
{{- $_ := set $rule.annotations "runbook_url" (printf "%s#%s" . ($rule.annotations.runbook | splitList "#" | last)) }}
{{- end }}
{{- end }}
{{- end }}
{{- with keys $waits }}{{ fail (printf "alerts.waits names %s, which is no alert" (first .)) }}{{ end }}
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
