scenario: adoption resets nothing, warns once, and fills in what live lacks
policy:
  kind: ecs.Service
  rules:
    - {path: [desiredCount, gracePeriod], mode: onChange}
target: {desiredCount: 40, taskDefinition: "shop:1"}
steps:
  - propose: terraform
    desired: {desiredCount: 2, gracePeriod: 30, taskDefinition: "shop:2"}
    expect:
      patch: {gracePeriod: 30, taskDefinition: "shop:2"}
      reasons: {desiredCount: DRIFT_KEPT, gracePeriod: CHANGED, taskDefinition: CHANGED}
      warnings: [DISREGARDED]
  - propose: terraform
    expect: {outcome: NO_CHANGE, warnings: []}
  - propose: terraform
    change: {desiredCount: 3}
    expect: {patch: {desiredCount: 3}}
---
scenario: a first proposal that is rejected leaves adoption to the next
policy: {kind: k, rules: [{path: n, mode: onChange}, {path: z, mode: immutable}]}
target: {n: 9, z: a}
steps:
  - {propose: a, desired: {n: 1, z: b}, allOrNothing: true, expect: {outcome: REJECTED}}
  - {propose: a, desired: {n: 1, z: a}, expect: {outcome: NO_CHANGE, warnings: [DISREGARDED]}}
---
scenario: an edit does not use up its manager's adoption
policy: {kind: k, rules: [{path: n, mode: onChange}]}
target: {n: 9}
steps:
  - {propose: a, edit: true, desired: {x: 1}, write: unconfirmed}
  - {propose: a, desired: {n: 1}, expect: {outcome: NO_CHANGE}}
---
scenario: adoption during another manager's write in flight resets nothing
policy: {kind: k, rules: [{path: n, mode: onChange}]}
target: {n: 9}
steps:
  - {propose: cli, edit: true, desired: {n: 12}, write: accepted}
  - {propose: a, desired: {n: 1}, expect: {patch: null}}
  - outside: {n: 12}
  - {propose: a, expect: {patch: null}}
---
scenario: adoption does not replace a value of another form on the second proposal
policy:
  kind: example.Thing
  rules: [{path: a, mode: onChange}]
target: {a: auto}
steps:
  - propose: m
    desired: {a: {n: 1}}
    expect: {patch: null}
  - propose: m
    expect: {patch: null}
---
scenario: a first proposal that the policy cannot decide leaves the field to be adopted later
policy:
  kind: apps.Deployment
  rules: [{path: spec.replicas, when: context.autoscaled, mode: onChange}]
target: {spec: {replicas: 40}}
steps:
  - {propose: argocd, desired: {spec: {replicas: 2}}, expect: {reasons: {spec.replicas: POLICY_ERROR}}}
  - {propose: argocd, context: {autoscaled: true}, expect: {outcome: NO_CHANGE, target: {spec.replicas: 40}}}
