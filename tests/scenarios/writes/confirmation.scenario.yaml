scenario: a deliberate change is sent again after a failed write and after a lost one
policy:
  kind: ecs.Service
  rules:
    - {path: taskDefinition, mode: onChange}
steps:
  - propose: terraform
    desired: {taskDefinition: "shop:1"}
  - propose: terraform
    change: {taskDefinition: "shop:2"}
    write: failed
    expect: {patch: {taskDefinition: "shop:2"}}
  - propose: terraform
    write: lost
    expect: {patch: {taskDefinition: "shop:2"}, reasons: {taskDefinition: CHANGED}}
  - propose: terraform
    expect: {patch: {taskDefinition: "shop:2"}, reasons: {taskDefinition: CHANGED}}
  - propose: terraform
    expect: {outcome: NO_CHANGE}
---
scenario: an unconfirmed write has landed once any manager reads it
policy:
  kind: ecs.Service
  rules:
    - {path: taskDefinition, mode: onChange}
steps:
  - propose: terraform
    desired: {taskDefinition: "shop:1"}
  - propose: terraform
    change: {taskDefinition: "shop:2"}
    write: unconfirmed
    expect: {patch: {taskDefinition: "shop:2"}}
  - propose: pipeline
    edit: true
    desired: {taskDefinition: "shop:3"}
    expect: {patch: {taskDefinition: "shop:3"}}
  - propose: terraform
    expect: {outcome: NO_CHANGE, reasons: {taskDefinition: DRIFT_KEPT}, target: {taskDefinition: "shop:3"}}
---
scenario: a lost write that was taken back does not land when the autoscaler picks the same value
policy:
  kind: apps.Deployment
  rules:
    - {path: spec.replicas, owner: hpa, others: onChange}
steps:
  - propose: argocd
    desired: {spec: {replicas: 2}}
  - propose: argocd
    change: {spec.replicas: 5}
    write: lost
  - propose: argocd
    change: {spec.replicas: 2}
    expect: {outcome: NO_CHANGE}
  - outside: {spec.replicas: 5}
  - propose: argocd
    expect: {outcome: NO_CHANGE, reasons: {spec.replicas: DRIFT_KEPT}}
---
scenario: a late confirmation counts, although no read ever showed the value
policy:
  kind: ecs.Service
  rules:
    - {path: taskDefinition, mode: onChange}
steps:
  - propose: terraform
    desired: {taskDefinition: "shop:1"}
  - propose: terraform
    change: {taskDefinition: "shop:2"}
    write: unconfirmed
  - outside: {taskDefinition: "shop:3"}
  - confirm: terraform
    result: applied
  - propose: terraform
    expect: {outcome: NO_CHANGE, reasons: {taskDefinition: DRIFT_KEPT}}
---
scenario: a failure reported after success takes nothing back
policy:
  kind: ecs.Service
  rules:
    - {path: taskDefinition, mode: onChange}
steps:
  - propose: terraform
    desired: {taskDefinition: "shop:1"}
  - propose: terraform
    change: {taskDefinition: "shop:2", gracePeriod: 30}
  - confirm: terraform
    result: failed
  - outside: {taskDefinition: "shop:3"}
  - propose: pipeline
    desired: {gracePeriod: 60}
    expect: {outcome: BLOCKED, owners: {gracePeriod: terraform}}
  - propose: terraform
    expect: {outcome: NO_CHANGE, reasons: {taskDefinition: DRIFT_KEPT}}
---
scenario: going back to the old value while a write is unconfirmed counts as a change
policy:
  kind: apps.Deployment
  rules:
    - {path: spec.replicas, owner: hpa, others: onChange}
steps:
  - propose: argocd
    desired: {spec: {replicas: 2}}
  - propose: argocd
    change: {spec.replicas: 5}
    write: unconfirmed
  # No read ever shows the 5, so nobody knows whether the 9 grew out of it.
  - outside: {spec.replicas: 9}
  - propose: argocd
    change: {spec.replicas: 2}
    expect: {patch: {spec: {replicas: 2}}, reasons: {spec.replicas: CHANGED}}
---
scenario: a failure reported after a success changes nothing
policy: {kind: k, rules: [{path: size, mode: onChange}]}
target: {size: 1, image: a}
steps:
  - {propose: a, desired: {size: 1}}
  - {propose: a, desired: {size: 2, image: b}}
  - {confirm: a, result: failed}
  - outside: {size: 1}
  - {propose: b, desired: {image: c}, expect: {outcome: BLOCKED}}
  - {propose: a, expect: {outcome: NO_CHANGE, reasons: {size: DRIFT_KEPT}}}
---
scenario: a change back to last-applied after an unconfirmed write is sent
policy: {kind: k, rules: [{path: n, mode: onChange}]}
steps:
  - {propose: a, desired: {n: 1}}
  - {propose: a, desired: {n: 2}, write: unconfirmed}
  - outside: {n: 7}
  - {hold: o, for: 1m}
  - {propose: a, desired: {n: 1}, expect: {reasons: {n: HELD}}}
  - wait: 1m
  - {propose: a, expect: {patch: {n: 1}}}
