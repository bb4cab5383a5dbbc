scenario: a keyed list that becomes atomic is not sent until the caller changes it
policy:
  kind: elbv2.Listener
  fields:
    targets: {keys: [id]}
  rules:
    - {path: targets, mode: onChange, onDrop: remove}
steps:
  - propose: pulumi
    desired: {targets: [{id: green, weight: 0}, {id: blue, weight: 100}]}
  - outside: {'targets[id="canary"]': {id: canary, weight: 5}}
  - policy:
      kind: elbv2.Listener
      rules:
        - {path: targets, mode: onChange, onDrop: remove}
  - propose: pulumi
    expect: {outcome: NO_CHANGE, reasons: {targets: DRIFT_KEPT}, warnings: []}
  - propose: pulumi
    desired: {targets: [{id: green, weight: 100}]}
    expect: {patch: {targets: [{id: green, weight: 100}]}, reasons: {targets: CHANGED}}
---
scenario: a claim on an atomic object becomes claims on its members when it is split
policy:
  kind: core.Pod
  fields:
    nodeSelector: {atomic: true}
steps:
  - propose: helm
    desired: {nodeSelector: {pool: web, arch: arm64}}
  - policy: {kind: core.Pod}
  - propose: scheduler
    desired: {nodeSelector: {pool: batch, zone: a}}
    expect:
      patch: {nodeSelector: {zone: a}}
      reasons: {nodeSelector.pool: OWNED_BY_OTHER}
      owners: {nodeSelector.pool: helm}
  - propose: helm
    expect: {outcome: NO_CHANGE, target: {nodeSelector: {pool: web, arch: arm64, zone: a}}}
---
scenario: kept drift stays when an atomic object is split and joined
policy: {kind: k, fields: {o: {atomic: true}}, rules: [{path: o, mode: onChange}]}
steps:
  - {propose: a, desired: {o: {x: 1, y: 1}}}
  - outside: {o.x: 5}
  - policy: {kind: k, rules: [{path: o, mode: onChange}]}
  - {propose: a, change: {o.y: 2}, expect: {patch: {o: {y: 2}}}}
  - policy: {kind: k, fields: {o: {atomic: true}}, rules: [{path: o, mode: onChange}]}
  - {propose: a, expect: {outcome: NO_CHANGE}}
---
scenario: a claim on a sensitive value survives its list becoming atomic
policy:
  kind: example.Thing
  fields: {l: {keys: [k]}, "l[*].s": {sensitive: true}}
steps:
  - propose: m
    desired: {l: [{k: 1, s: a}]}
  - policy: {kind: example.Thing, fields: {"l[*].s": {sensitive: true}}}
  - propose: b
    desired: {l: [{k: 2}]}
    expect: {outcome: BLOCKED}
---
scenario: a change of order whose write failed is sent after the list becomes atomic
policy:
  kind: example.Thing
  fields: {l: {keys: [k], ordered: true}}
  rules: [{path: l, mode: onChange}]
steps:
  - propose: m
    desired: {l: [{k: 1}, {k: 2}]}
  - propose: m
    desired: {l: [{k: 2}, {k: 1}]}
    write: failed
  - policy: {kind: example.Thing, rules: [{path: l, mode: onChange}]}
  - propose: m
    expect: {outcome: UPDATE}
---
scenario: the value from before is still restored after an object becomes atomic
policy:
  kind: example.Thing
  rules: [{path: l, onDrop: restore}]
target: {l: {a: 1}}
steps:
  - propose: m
    desired: {l: {a: 2}}
  - policy: {kind: example.Thing, fields: {l: {atomic: true}}, rules: [{path: l, onDrop: restore}]}
  - propose: m
    expect: {patch: null}
  - propose: m
    desired: {}
    expect: {patch: {l: {a: 1}}}
---
scenario: a rewritten value is not sent again after its object becomes atomic
policy:
  kind: example.Thing
steps:
  - propose: m
    desired: {l: {a: x}}
    stored: {l.a: X}
  - policy: {kind: example.Thing, fields: {l: {atomic: true}}}
  - propose: m
    expect: {patch: null}
---
scenario: splitting an atomic object that holds a secret does not overwrite a rotated one
policy:
  kind: example.Thing
  fields: {auth: {atomic: true}, auth.password: {sensitive: true}}
  rules: [{path: auth, mode: onChange}]
steps:
  - {propose: app, desired: {auth: {user: shop, password: first-secret}}}
  - outside: {auth.password: rotated-secret}
  - policy:
      kind: example.Thing
      fields: {auth.password: {sensitive: true}}
      rules: [{path: auth, mode: onChange}]
  - {propose: app, expect: {outcome: NO_CHANGE, hides: [first-secret, rotated-secret]}}
---
scenario: a new member whose write failed is sent after its object becomes atomic
policy:
  kind: example.Thing
  rules: [{path: limits, mode: onChange}]
steps:
  - propose: m
    desired: {limits: {cpu: 1}}
  - propose: m
    desired: {limits: {cpu: 1, memory: 2}}
    write: failed
  - policy: {kind: example.Thing, fields: {limits: {atomic: true}}, rules: [{path: limits, mode: onChange}]}
  - propose: m
    expect: {outcome: UPDATE, reasons: {limits: CHANGED}}
---
scenario: a back-off from an atomic object ends when the policy splits it
policy:
  kind: example.Thing
  fight: {after: 2, within: 10m, then: backoff}
  fields: {limits: {atomic: true}}
steps:
  - propose: m
    desired: {limits: {cpu: 1}}
  - outside: {limits.memory: 2}
  - propose: m
  - outside: {limits.memory: 2}
  - propose: m
  - outside: {limits.memory: 2}
  - propose: m
    expect: {reasons: {limits: BACKING_OFF}}
  - policy: {kind: example.Thing, fight: {after: 2, within: 10m, then: backoff}}
  - outside: {limits.cpu: 3}
  - propose: m
    expect: {patch: {limits: {cpu: 1}}, reasons: {limits.cpu: DRIFT_REVERTED}, warnings: []}
---
scenario: each part of an unconfirmed write remembers what it replaced
policy: {kind: k, fields: {limits: {atomic: true}}}
target: {limits: {cpu: 1}}
steps:
  - {propose: a, desired: {limits: {cpu: 2}}, write: unconfirmed}
  - policy: {kind: k, rules: [{path: limits, onDrop: restore}]}
  - {propose: a, desired: {}, expect: {patch: {limits: {cpu: 1}}}}
