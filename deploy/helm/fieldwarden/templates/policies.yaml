{{- if and .Values.broker.enabled .Values.policies.files }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "fieldwarden.fullname" . }}-policies
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fieldwarden.labels" . | nindent 4 }}
data:
  {{- range $name, $text := .Values.policies.files }}
  {{ $name }}.policy.yaml: {{ toJson $text }}
  {{- end }}
{{- end }}
