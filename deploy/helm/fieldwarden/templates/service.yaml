{{- if .Values.broker.enabled -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "fieldwarden.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fieldwarden.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "fieldwarden.selector" . | nindent 4 }}
  ports:
    {{- /* A mesh that is told "grpc" expects plain HTTP/2. */}}
    - name: grpc
      port: {{ .Values.service.port }}
      targetPort: grpc
      appProtocol: {{ .Values.tls.enabled | ternary "tls" "grpc" }}
    {{- if (.Values.ui).enabled }}
    - name: ui
      port: 7410
      targetPort: ui
      appProtocol: {{ .Values.tls.enabled | ternary "https" "http" }}
    {{- end }}
{{- end }}
