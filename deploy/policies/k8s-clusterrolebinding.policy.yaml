kind: rbac.authorization.k8s.io.ClusterRoleBinding
extends: builtin/kubernetes.Binding
targetVersion: v1
