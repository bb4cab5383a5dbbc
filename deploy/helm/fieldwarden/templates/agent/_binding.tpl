{{/* Takes a list: the root context, a ClusterRole's name, and a namespace, or "" for the whole cluster. */}}
{{- define "fieldwarden.agent.binding" -}}
{{- $root := first . -}}
{{- $role := index . 1 -}}
{{- $namespace := last . -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ empty $namespace | ternary "ClusterRoleBinding" "RoleBinding" }}
metadata:
  name: {{ quote $role }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "fieldwarden.agent.labels" $root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ quote $role }}
subjects:
  - kind: ServiceAccount
    name: {{ include "fieldwarden.agent.fullname" $root }}
    namespace: {{ $root.Release.Namespace | quote }}
{{- end -}}
