scenario: the rules of an aggregated role are not sent, and an exception keeps them from a writer that does not ask
policy: k8s-clusterrole.policy.yaml
target: {aggregationRule: {clusterRoleSelectors: [{}]}, rules: [{verbs: [get]}]}
steps:
  - {propose: deploy, desired: {aggregationRule: {clusterRoleSelectors: [{}]}, rules: []}, expect: {outcome: NO_CHANGE}}
  - policy: {kind: rbac.authorization.k8s.io.ClusterRole, for: {name: example}, rules: [{path: rules, mode: initial, restrain: flux}]}
  - {admit: flux, change: {rules: []}, expect: {target: {rules: [{verbs: [get]}]}}}
