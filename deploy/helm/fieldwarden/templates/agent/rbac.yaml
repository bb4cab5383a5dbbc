{{- if .Values.agent.enabled }}
{{- $name := include "fieldwarden.agent.clusterName" . }}
{{- $definitions := print $name ":definitions" }}
# There is no `get`: the agent needs none, and under a wildcard it would open subresources such as nodes/proxy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ quote $name }}
  labels:
    {{- include "fieldwarden.agent.labels" . | nindent 4 }}
rules:
  # The core group is granted by resource, since it has the Secrets.
  - apiGroups: [""]
    resources: {{ include "fieldwarden.agent.coreResources" . }}
    verbs: [list, watch]
  - apiGroups: {{ include "fieldwarden.agent.groups" . }}
    resources: ["*"]
    verbs: [list, watch]
{{- range .Values.agent.namespaces | default (list "") }}
---
{{ include "fieldwarden.agent.binding" (list $ $name .) }}
{{- end }}
---
# Tells the agent of a new custom kind at once. Definitions have no namespace, so this is always bound cluster-wide.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ quote $definitions }}
  labels:
    {{- include "fieldwarden.agent.labels" . | nindent 4 }}
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  # The uid of this namespace tells the broker which cluster this is.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [list]
  {{- if .Values.gate.enabled }}
  # The gate passes every write in a namespace that is being deleted.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  # It tells the broker which writes the cluster really sends it.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [list, watch]
  # A paused ScaledObject has no HorizontalPodAutoscaler, and still sets the count.
  - apiGroups: [keda.sh]
    resources: [scaledobjects]
    verbs: [list, watch]
  {{- end }}
---
{{ include "fieldwarden.agent.binding" (list $ $definitions "") }}
{{- end }}
