{{- if and .Values.broker.enabled .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "fieldwarden.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "fieldwarden.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "fieldwarden.selector" . | nindent 6 }}
      app.kubernetes.io/component: headless
  endpoints:
    - port: metrics
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      # The dashboards and alerts take a job to be the replicas of one database.
      relabelings:
        - action: replace
          targetLabel: job
          replacement: {{ .Release.Namespace }}/{{ include "fieldwarden.fullname" . }}
{{- end }}
