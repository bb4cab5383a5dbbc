kind: rbac.authorization.k8s.io.ClusterRole
extends: builtin/kubernetes.Metadata
targetVersion: v1
fields:
  rules: {missingMeans: []}
rules:
  - name: left-to-the-server
    path: rules
    when: has(next.aggregationRule)
    mode: never
    because: Kubernetes gathers them from other roles
