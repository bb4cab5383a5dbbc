{{- if .Values.agent.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "fieldwarden.agent.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fieldwarden.agent.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  # An agent that cannot catch up is the one to look at.
  publishNotReadyAddresses: true
  selector:
    {{- include "fieldwarden.agent.selector" . | nindent 4 }}
  ports:
    - name: metrics
      port: 7412
      targetPort: metrics
      appProtocol: http
{{- end }}
