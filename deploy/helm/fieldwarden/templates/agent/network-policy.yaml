{{- if and .Values.agent.enabled .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "fieldwarden.agent.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fieldwarden.agent.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "fieldwarden.agent.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- /* A rule with no peers would let everyone in. */}}
    {{- with .Values.networkPolicy.scrapers }}
    - ports: [{port: metrics}]
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
    {{- if .Values.gate.enabled }}
    {{- /* Open without peers: no selector finds an API server, and shutting it out would turn the gate off unnoticed. */}}
    - ports: [{port: gate}]
      {{- with .Values.networkPolicy.apiServers }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
{{- end }}
