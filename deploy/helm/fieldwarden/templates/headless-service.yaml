{{- if .Values.broker.enabled -}}
# Gives each replica's address to clients that balance their own calls. The metrics are only here, so that
# making the other Service a load balancer does not publish them.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "fieldwarden.fullname" . }}-headless
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fieldwarden.labels" . | nindent 4 }}
    app.kubernetes.io/component: headless
spec:
  clusterIP: None
  selector:
    {{- include "fieldwarden.selector" . | nindent 4 }}
  ports:
    - name: grpc
      port: 7411
      targetPort: grpc
      appProtocol: {{ .Values.tls.enabled | ternary "tls" "grpc" }}
    - name: metrics
      port: 7412
      targetPort: metrics
      appProtocol: http
{{- end }}
