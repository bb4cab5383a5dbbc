scenario: the groups that the server fills in are no drift, and another role needs a new binding
policy: k8s-clusterrolebinding.policy.yaml
target:
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
  subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: alice}, {kind: ServiceAccount, namespace: shop, name: web}]
steps:
  - propose: deploy
    desired:
      roleRef: {kind: ClusterRole, name: view}
      subjects: [{kind: User, name: alice}, {apiGroup: "", kind: ServiceAccount, namespace: shop, name: web}]
    expect: {outcome: NO_CHANGE}
  - {propose: deploy, change: {roleRef.name: edit}, expect: {reasons: {roleRef: NEEDS_REPLACEMENT}}}
  - {propose: deploy, change: {roleRef.name: view, "subjects[0].name": bob}, expect: {target: {"subjects[0].name": bob}}}
