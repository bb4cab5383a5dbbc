{{- if and .Values.gate.enabled .Values.disruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "fieldwarden.agent.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fieldwarden.agent.labels" . | nindent 4 }}
spec:
  # One of the two, whatever suits the broker's number of replicas.
  maxUnavailable: 1
  # A pod that starts while the broker is away is not ready, which must not stop a node from draining.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "fieldwarden.agent.selector" . | nindent 6 }}
{{- end }}
