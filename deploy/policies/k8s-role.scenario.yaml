scenario: no rules are an empty list of them
policy: k8s-role.policy.yaml
target: {metadata: {name: idle}}
steps:
  - {propose: deploy, desired: {rules: []}, expect: {outcome: NO_CHANGE}}
