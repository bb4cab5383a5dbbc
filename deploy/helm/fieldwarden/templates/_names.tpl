{{/* 54 characters leave room for "-headless" in a Service's name. */}}
{{- define "fieldwarden.fullname" -}}
{{- $name := contains "fieldwarden" .Release.Name | ternary .Release.Name (print .Release.Name "-fieldwarden") -}}
{{- .Values.fullnameOverride | default $name | trunc 54 | trimSuffix "-" -}}
{{- end -}}

{{- define "fieldwarden.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (include "fieldwarden.fullname" .) -}}
{{- end -}}

{{- define "fieldwarden.selector" -}}
app.kubernetes.io/name: fieldwarden
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "fieldwarden.labels" -}}
{{ include "fieldwarden.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ print .Chart.Name "-" .Chart.Version | replace "+" "_" }}
{{- end -}}

{{- define "fieldwarden.image" -}}
{{- with .Values.image -}}
{{- .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end -}}
{{- end -}}
{{- end -}}

{{/* Points the links in a text at this release's web page. */}}
{{- define "fieldwarden.withPageUrl" -}}
{{- $default := "http://127.0.0.1:7410" -}}
{{- index . 1 | replace $default (((index . 0).Values.ui).url | default $default | trimSuffix "/") -}}
{{- end -}}
