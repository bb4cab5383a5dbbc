{{- if and .Values.broker.enabled .Values.networkPolicy.enabled }}
{{- $clients := .Values.networkPolicy.clients }}
{{- if .Values.agent.enabled }}
{{- $agent := dict "matchLabels" (include "fieldwarden.agent.selector" . | fromYaml) }}
{{- $clients = append $clients (dict "podSelector" $agent) }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "fieldwarden.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fieldwarden.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "fieldwarden.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- range $port, $peers := dict "grpc" $clients "metrics" .Values.networkPolicy.scrapers "ui" .Values.networkPolicy.viewers }}
    {{- /* A rule with no peers would let everyone in. */}}
    {{- with $peers }}
    - ports: [{port: {{ $port }}}]
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
    {{- end }}
{{- end }}
