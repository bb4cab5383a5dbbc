{{- define "fieldwarden.agent.fullname" -}}
{{ include "fieldwarden.fullname" . }}-agent
{{- end -}}

{{/* For objects outside the release's namespace, where a release of the same name may have its own. */}}
{{- define "fieldwarden.agent.clusterName" -}}
{{ .Release.Namespace }}:{{ include "fieldwarden.agent.fullname" . }}
{{- end -}}

{{/* Under the broker's name, the broker's Services and budget would select the agent's pods too. */}}
{{- define "fieldwarden.agent.selector" -}}
app.kubernetes.io/name: fieldwarden-agent
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "fieldwarden.agent.labels" -}}
{{- merge (include "fieldwarden.agent.selector" . | fromYaml) (include "fieldwarden.labels" . | fromYaml) | toYaml -}}
{{- end -}}
