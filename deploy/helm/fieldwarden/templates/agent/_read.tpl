{{/* What the agent may list and watch, as JSON lists. */}}

{{- define "fieldwarden.agent.groups" -}}
{{- $groups := list "admissionregistration.k8s.io" "apps" "autoscaling" "batch" "networking.k8s.io" "rbac.authorization.k8s.io" -}}
{{- concat $groups .Values.agent.read.apiGroups | uniq | toJson -}}
{{- end -}}

{{- define "fieldwarden.agent.coreResources" -}}
{{- concat (list "configmaps" "services") .Values.agent.read.coreResources | uniq | toJson -}}
{{- end -}}
