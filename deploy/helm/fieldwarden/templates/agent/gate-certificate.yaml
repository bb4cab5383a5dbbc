{{- if .Values.gate.enabled }}
{{- if .Values.gate.certManagerIssuer.name }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ include "fieldwarden.gate.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fieldwarden.agent.labels" . | nindent 4 }}
spec:
  secretName: {{ include "fieldwarden.gate.secretName" . }}
  dnsNames: [{{ include "fieldwarden.gate.host" . }}]
  # A certificate that signs itself is invalid without a subject.
  subject: {organizations: [fieldwarden]}
  issuerRef:
    {{- toYaml .Values.gate.certManagerIssuer | nindent 4 }}
{{- else }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "fieldwarden.gate.secretName" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fieldwarden.agent.labels" . | nindent 4 }}
type: kubernetes.io/tls
data:
  {{- include "fieldwarden.gate.certificate" . | nindent 2 }}
{{- end }}
{{- end }}
