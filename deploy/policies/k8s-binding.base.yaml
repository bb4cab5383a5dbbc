# What role bindings and cluster role bindings share.
kind: kubernetes.Binding
extends: builtin/kubernetes.Metadata
fields:
  subjects: {missingMeans: []}
  # The server fills in the group of a user or group, and leaves out the empty one of a service account.
  subjects[*]: {compare: {normalize: '[value.?kind.orValue(""), value.?namespace.orValue(""), value.?name.orValue("")]'}}
  roleRef: {atomic: true}
  roleRef.apiGroup: {missingMeans: rbac.authorization.k8s.io}
rules:
  - name: immutable
    path: roleRef
    mode: immutable
    because: Kubernetes refuses to change it
