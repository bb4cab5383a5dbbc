kind: rbac.authorization.k8s.io.RoleBinding
extends: builtin/kubernetes.Binding
targetVersion: v1
