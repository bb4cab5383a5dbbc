{{- if .Values.agent.enabled }}
{{- $name := include "fieldwarden.agent.clusterName" . }}
{{- $definitions := print $name ":definitions" }}
{{- $read := .Values.agent.read }}
{{- $groups := list "admissionregistration.k8s.io" "apps" "autoscaling" "batch" "networking.k8s.io" "rbac.authorization.k8s.io" }}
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
    resources: {{ concat (list "configmaps" "services") $read.coreResources | uniq | toJson }}
    verbs: [list, watch]
  - apiGroups: {{ concat $groups $read.apiGroups | uniq | toJson }}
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
---
{{ include "fieldwarden.agent.binding" (list $ $definitions "") }}
{{- end }}
