{{- if and .Values.broker.enabled .Values.access.enabled (not .Values.access.secretName) }}
{{- $file := pick .Values.access "tokens" "issuers" "grants" }}
{{- if .Values.agent.enabled }}
{{- $_ := include "fieldwarden.agent.grants" . | fromYamlArray | concat $file.grants | set $file "grants" }}
{{- end }}
# It holds hashes of tokens, never the tokens.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "fieldwarden.fullname" . }}-access
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fieldwarden.labels" . | nindent 4 }}
data:
  {{ quote .Values.access.key }}: |
    {{- toYaml $file | nindent 4 }}
{{- end }}
