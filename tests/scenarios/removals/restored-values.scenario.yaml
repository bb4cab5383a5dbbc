scenario: a departing scaler puts the earlier count back only where that was asked for
source: https://github.com/kedacore/keda/issues/947
policy:
  kind: apps.Deployment
  overrides:
    restore: {annotation: scaling.example.com/restore-replicas, type: bool, default: false}
  rules:
    - {path: spec.replicas, when: overrides.restore, owner: keda, onDrop: restore}
    - {path: spec.replicas, owner: keda, onDrop: keep}
target: {spec: {replicas: 2, minReadySeconds: 10}}
steps:
  - propose: keda
    desired: {spec: {replicas: 6}}
    annotations: {scaling.example.com/restore-replicas: "true"}
    expect: {outcome: UPDATE, patch: {spec: {replicas: 6}}}
  - propose: keda
    change: {spec.replicas: 0}
    expect: {outcome: UPDATE, patch: {spec: {replicas: 0}}}
  # Back to the count from before its first write, not from before its last.
  - propose: keda
    desired: {}
    expect: {outcome: UPDATE, patch: {spec: {replicas: 2}}, reasons: {spec.replicas: RESTORED}}
  - propose: keda
    desired: {spec: {replicas: 0}}
    annotations: {}
    expect: {outcome: UPDATE, patch: {spec: {replicas: 0}}}
  - propose: keda
    desired: {}
    expect: {outcome: NO_CHANGE, reasons: {spec.replicas: RELEASED}, target: {spec.replicas: 0}}
---
scenario: a declaration that is not enforced does not stop a restore
policy:
  kind: apps.Deployment
  rules:
    - {path: spec.replicas, owner: keda, onDrop: restore}
steps:
  - propose: argocd
    desired: {spec: {replicas: 2}}
  - propose: keda
    desired: {spec: {replicas: 0}}
    expect: {patch: {spec: {replicas: 0}}}
  - propose: keda
    desired: {}
    expect: {patch: {spec: {replicas: 2}}, reasons: {spec.replicas: RESTORED}}
---
scenario: a restore puts back a value or its absence, survives a lost patch, and spares a later change
policy:
  kind: apps.Deployment
  rules:
    - {path: spec, onDrop: restore}
target: {spec: {replicas: 4, image: "web:1"}}
steps:
  - propose: debugger
    desired: {spec: {replicas: 1, image: "web:debug", paused: true}}
  - outside: {spec.image: "web:2"}
  - propose: debugger
    desired: {}
    write: lost
    expect:
      patch: {spec: {replicas: 4, paused: null}}
      reasons: {spec.replicas: RESTORED, spec.image: RELEASED}
  - propose: debugger
    expect: {patch: {spec: {replicas: 4, paused: null}}, target: {spec: {replicas: 4, image: "web:2"}}}
  - propose: debugger
    expect: {outcome: NO_CHANGE}
---
scenario: a value that another manager enforces is not restored
policy:
  kind: apps.Deployment
  rules:
    - {path: spec.replicas, onDrop: restore}
target: {spec: {replicas: 2}}
steps:
  - propose: load-test
    desired: {spec: {replicas: 10}}
  - propose: argocd
    desired: {spec: {replicas: 10}}
  - propose: load-test
    desired: {}
    expect: {outcome: NO_CHANGE, reasons: {spec.replicas: RELEASED}, target: {spec.replicas: 10}}
---
scenario: a new declaration does not lose the value to restore after drift
policy: {kind: k, rules: [{path: n, onDrop: restore}]}
target: {n: 4}
steps:
  - {propose: a, desired: {n: 0}, write: unconfirmed}
  - {propose: a}
  - outside: {n: 7}
  - {propose: a, expect: {patch: {n: 0}}}
  - {propose: a, desired: {}, expect: {patch: {n: 4}}}
  - outside: {n: 6}
  - {propose: a, desired: {n: 0}}
  - {propose: a, desired: {}, expect: {patch: {n: 6}}}
---
scenario: the value from before survives a lost confirmation of a write that the target rewrote
policy:
  kind: example.Thing
  rules: [{path: a, onDrop: restore}]
target: {a: orig}
steps:
  - propose: m
    desired: {a: x}
    write: unconfirmed
    stored: {a: X}
  - propose: m
    desired: {a: x, n: 1}
    stored: {a: X}
  - propose: m
    desired: {n: 1}
    expect: {patch: {a: orig}}
---
scenario: a lost restore is handed out again at once
policy:
  kind: example.Pool
  readLag: 30s
  rules:
    - {path: size, onDrop: restore}
target: {size: 3}
steps:
  - propose: operator
    desired: {size: 5}
  - propose: operator
    desired: {}
    write: lost
    expect: {patch: {size: 3}}
  - propose: operator
    expect: {patch: {size: 3}}
