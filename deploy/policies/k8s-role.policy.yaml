kind: rbac.authorization.k8s.io.Role
extends: builtin/kubernetes.Metadata
targetVersion: v1
fields:
  rules: {missingMeans: []}
