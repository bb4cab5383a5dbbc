scenario: an object recreated under its old name is reconciled afresh
source: https://github.com/kubevirt/ssp-operator/pull/145
policy: {kind: apps.Deployment}
target: {metadata: {uid: u1, generation: 1}, spec: {replicas: 1}}
steps:
  - propose: operator
    uid: u1
    desired: {spec: {replicas: 2}}
    write: accepted
    expect: {outcome: UPDATE, patch: {spec: {replicas: 2}}}
  # For the same object, what the broker remembers saves a write.
  - propose: operator
    expect: {outcome: WAIT, reasons: {spec.replicas: PENDING}}
  - replace: {metadata: {uid: u2, generation: 1}, spec: {replicas: 1}}
  - propose: operator
    uid: u2
    expect: {outcome: UPDATE, patch: {spec: {replicas: 2}}}
  - propose: operator
    expect: {outcome: NO_CHANGE, target: {spec.replicas: 2}}
---
scenario: a new uid clears claims and keeps holds
policy: {kind: apps.Deployment}
target: {spec: {replicas: 3, paused: true}}
steps:
  - propose: helm
    uid: u1
    desired: {spec: {replicas: 3}}
    expect: {outcome: NO_CHANGE}
  - hold: on-call
    paths: [spec.paused]
    for: 1h
    because: the rollout is under review
  - propose: argocd
    uid: u1
    desired: {spec: {replicas: 5, paused: false}}
    expect: {outcome: BLOCKED, reasons: {spec.replicas: OWNED_BY_OTHER, spec.paused: HELD}}
  - replace: {spec: {replicas: 3, paused: true}}
  - propose: argocd
    uid: u2
    expect: {outcome: UPDATE, patch: {spec: {replicas: 5}}, reasons: {spec.paused: HELD}}
---
scenario: a read of the resource that was replaced waits and resets nothing
policy: {kind: apps.Deployment}
target: {spec: {replicas: 3}}
steps:
  - propose: helm
    uid: u1
    desired: {spec: {replicas: 3}}
  - replace: {spec: {replicas: 1}}
  - propose: helm
    uid: u2
    expect: {patch: {spec: {replicas: 3}}}
  - propose: argocd
    uid: u1
    desired: {spec: {replicas: 5}}
    expect: {outcome: WAIT}
  - propose: argocd
    uid: u2
    expect: {outcome: BLOCKED, owners: {spec.replicas: helm}}
---
scenario: a resource that is missing keeps its claims, and its new uid does not clear them after a creation
policy: {kind: apps.Deployment}
target: {spec: {replicas: 3}}
steps:
  - propose: helm
    uid: u1
    desired: {spec: {replicas: 3}}
  - replace: null
  - propose: argocd
    uid: ""
    desired: {spec: {replicas: 5, paused: true}}
    expect:
      outcome: CREATE
      patch: {spec: {replicas: 3, paused: true}}
      reasons: {spec.replicas: OWNED_BY_OTHER, spec.paused: CREATED}
  - propose: argocd
    uid: u2
    expect: {outcome: BLOCKED, owners: {spec.replicas: helm}}
---
scenario: a resource recreated by someone else is adopted afresh, and old declarations drop nothing
policy:
  kind: apps.Deployment
  rules:
    - {path: spec.replicas, mode: onChange}
target: {spec: {replicas: 2, paused: true}}
steps:
  - propose: argocd
    uid: u1
    desired: {spec: {replicas: 2, paused: true}}
  - replace: {spec: {replicas: 7, paused: true}}
  - propose: argocd
    uid: u2
    desired: {spec: {replicas: 3}}
    expect:
      outcome: NO_CHANGE
      reasons: {spec.replicas: DRIFT_KEPT}
      warnings: [DISREGARDED]
      target: {spec: {replicas: 7, paused: true}}
---
scenario: a new uid forgets a write in flight and adopts again, and an empty uid changes nothing
policy: {kind: k, rules: [{path: size, mode: onChange}]}
target: {size: 2, image: a}
steps:
  - {propose: op, uid: u1, desired: {size: 2, image: b}, write: accepted}
  - replace: {size: 9, image: a}
  - {propose: op, uid: u2, change: {size: 3}, expect: {patch: {image: b}, reasons: {size: DRIFT_KEPT, image: CHANGED}, warnings: [DISREGARDED]}}
  - {propose: cli, uid: u1, edit: true, force: true, desired: {image: z}, expect: {outcome: WAIT, patch: null}}
  - {propose: other, uid: "", desired: {image: c}, expect: {reasons: {image: OWNED_BY_OTHER}}}
---
scenario: a creation clears the stored uid, so claims outlive the next one
target: {image: a}
steps:
  - {propose: op, uid: u1, desired: {image: a}}
  - replace: null
  - {propose: op, uid: "", expect: {outcome: CREATE}}
  - {propose: other, uid: u2, desired: {image: b}, expect: {outcome: BLOCKED, owners: {image: op}}}
