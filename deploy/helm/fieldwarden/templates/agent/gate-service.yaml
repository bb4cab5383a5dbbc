{{- if .Values.gate.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "fieldwarden.gate.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fieldwarden.agent.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "fieldwarden.agent.selector" . | nindent 4 }}
  ports:
    - name: gate
      port: 443
      targetPort: gate
      appProtocol: https
{{- end }}
