{{/* How the agent reaches its broker, and what it may do there. */}}

{{- define "fieldwarden.agent.server" -}}
{{- $scheme := .Values.tls.enabled | ternary "https" "http" -}}
{{- $beside := printf "%s://%s.%s.svc:%d" $scheme (include "fieldwarden.fullname" .) .Release.Namespace (int .Values.service.port) -}}
{{- .Values.agent.server | default $beside -}}
{{- end -}}

{{/* The audience of the issuer named `cluster`, if there is one. Another cluster's may have the same subjects. */}}
{{- define "fieldwarden.agent.audience" -}}
{{- range .Values.access.issuers -}}
{{- if eq .name "cluster" }}{{ .audience }}{{ end -}}
{{- end -}}
{{- end -}}

{{- define "fieldwarden.agent.caller" -}}
{{- if .Values.agent.token.secretName -}}
token:agent
{{- else -}}
jwt:cluster:system:serviceaccount:{{ .Release.Namespace }}:{{ include "fieldwarden.agent.fullname" . }}
{{- end -}}
{{- end -}}

{{/* Policies are for all scopes, so drafting them takes a second grant. */}}
{{- define "fieldwarden.agent.grants" -}}
{{- $callers := list (include "fieldwarden.agent.caller" .) -}}
- {{ dict "callers" $callers "allow" (list "observe") "scopes" (list .Values.agent.scope) | toJson }}
{{- if .Values.agent.draftPolicies }}
- {{ dict "callers" $callers "allow" (list "policies") | toJson }}
{{- end }}
{{- end -}}

{{/* The source of each folder in /etc/fieldwarden, by name. A file's name does not depend on its key in a Secret. */}}
{{- define "fieldwarden.agent.folders" -}}
{{- $agent := .Values.agent -}}
{{- if include "fieldwarden.agent.server" . | hasPrefix "https://" }}
{{- if $agent.ca.secretName }}
ca: {{ include "fieldwarden.agent.file" (list $agent.ca.secretName $agent.ca.key "ca.crt") }}
{{- else if .Values.broker.enabled }}
ca: {{ include "fieldwarden.agent.file" (list .Values.tls.secretName "tls.crt" "ca.crt") }}
{{- end }}
{{- end }}
{{- if $agent.token.secretName }}
token: {{ include "fieldwarden.agent.file" (list $agent.token.secretName $agent.token.key "token") }}
{{- else if .Values.access.enabled }}
{{- /* The API server refuses a token for this audience, so the broker cannot use it there. */}}
token:
  projected:
    defaultMode: 0440
    sources:
      - serviceAccountToken:
          path: token
          audience: {{ include "fieldwarden.agent.audience" . | default "fieldwarden" | quote }}
{{- end }}
{{- if .Values.gate.enabled }}
gate: {{ dict "secret" (dict "secretName" (include "fieldwarden.gate.secretName" .) "defaultMode" 0440) | toJson }}
{{- if .Values.gate.clientCa.secretName }}
client-ca: {{ include "fieldwarden.agent.file" (list .Values.gate.clientCa.secretName .Values.gate.clientCa.key "ca.crt") }}
{{- end }}
{{- end }}
{{- end -}}

{{/* Takes a list: a Secret's name, its key, and the file's name. */}}
{{- define "fieldwarden.agent.file" -}}
{{- $items := list (dict "key" (index . 1) "path" (last .)) -}}
{{- dict "secret" (dict "secretName" (first .) "defaultMode" 0440 "items" $items) | toJson -}}
{{- end -}}
