{{- if .Values.agent.enabled }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "fieldwarden.agent.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fieldwarden.agent.labels" . | nindent 4 }}
automountServiceAccountToken: false
{{- end }}
