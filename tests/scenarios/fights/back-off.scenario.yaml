scenario: with back-off a contested field is left alone until the window has passed
policy:
  kind: apps.Deployment
  fight: {after: 2, within: 10m, then: backoff}
target: {spec: {replicas: 6}}
steps:
  - propose: argocd
    desired: {spec: {replicas: 2}}
    expect: {patch: {spec: {replicas: 2}}, reasons: {spec.replicas: CHANGED}, warnings: []}
  - outside: {spec.replicas: 6}
  - propose: argocd
    expect: {patch: {spec: {replicas: 2}}, reasons: {spec.replicas: DRIFT_REVERTED}, warnings: []}
  - outside: {spec.replicas: 6}
  - propose: argocd
    expect: {patch: {spec: {replicas: 2}}, warnings: [FIGHT]}
  - outside: {spec.replicas: 6}
  - propose: argocd
    expect: {outcome: BLOCKED, reasons: {spec.replicas: BACKING_OFF}, warnings: [FIGHT], requeueAfter: 10m}
  - wait: 11m
  - propose: argocd
    expect: {outcome: UPDATE, patch: {spec: {replicas: 2}}, reasons: {spec.replicas: DRIFT_REVERTED}, warnings: []}
---
scenario: a back-off covers drift in one field, and neither its neighbours nor a deliberate change
policy:
  kind: apps.Deployment
  fight: {after: 2, within: 10m, then: backoff}
steps:
  - propose: argocd
    desired: {spec: {replicas: 2, image: "web:1"}}
  - outside: {spec.replicas: 6}
  - propose: argocd
  - outside: {spec.replicas: 6}
  - propose: argocd
  - wait: 4m
  - outside: {spec.replicas: 6, spec.image: "web:debug"}
  - propose: argocd
    expect:
      patch: {spec: {image: "web:1"}}
      reasons: {spec.replicas: BACKING_OFF, spec.image: DRIFT_REVERTED}
      warnings: [FIGHT]
      requeueAfter: 6m
  - propose: argocd
    change: {spec.replicas: 3}
    expect: {patch: {spec: {replicas: 3}}, reasons: {spec.replicas: CHANGED}}
---
scenario: raising a value to its floor again and again is a fight, and can back off
policy:
  kind: logs.LogGroup
  fight: {after: 2, within: 10m, then: backoff}
  rules:
    - {path: retentionInDays, mode: atLeast}
steps:
  - propose: audit
    desired: {retentionInDays: 90}
  - outside: {retentionInDays: 7}
  - propose: audit
    expect: {patch: {retentionInDays: 90}, reasons: {retentionInDays: CHANGED}, warnings: []}
  - outside: {retentionInDays: 7}
  - propose: audit
    expect: {patch: {retentionInDays: 90}, warnings: [FIGHT]}
  - outside: {retentionInDays: 7}
  - propose: audit
    expect: {outcome: BLOCKED, reasons: {retentionInDays: BACKING_OFF}, warnings: [FIGHT]}
---
scenario: a first proposal is a change and never counts towards a back-off
policy: {kind: k, fight: {after: 2, within: 10m, then: backoff}}
target: {ttl: 60, zone: a}
steps:
  - {propose: dns, desired: {ttl: 300, zone: a}, expect: {reasons: {ttl: CHANGED}, warnings: []}}
  - outside: {ttl: 60}
  - {propose: dns, expect: {reasons: {ttl: DRIFT_REVERTED}, warnings: []}}
  - outside: {ttl: 60}
  - {propose: dns, expect: {patch: {ttl: 300}, warnings: [FIGHT]}}
  - outside: {ttl: 60}
  - wait: 4m
  - {propose: dns, change: {zone: b}, expect: {patch: {zone: b}, reasons: {ttl: BACKING_OFF}, warnings: [FIGHT], requeueAfter: 6m}}
  - {propose: dns, change: {ttl: 600}, expect: {patch: {ttl: 600}, reasons: {ttl: CHANGED}}}
---
scenario: a floor that keeps being deleted is a fight and backs off
policy: {kind: k, fight: {after: 2, within: 10m, then: backoff}, rules: [{path: disk, mode: atLeast}]}
steps:
  - {propose: a, desired: {name: n, disk: 10}}
  - outside: {disk: null}
  - {propose: a, expect: {patch: {disk: 10}, warnings: []}}
  - outside: {disk: 5}
  - {propose: a, expect: {patch: {disk: 10}, warnings: [FIGHT]}}
  - outside: {disk: 5}
  - {propose: a, allOrNothing: true, change: {name: m}, expect: {outcome: REJECTED, reasons: {disk: BACKING_OFF}}}
  - wait: 11m
  - {propose: a, expect: {patch: {name: m, disk: 10}}}
---
scenario: removing an absent field again and again is a fight
policy: {kind: k, fight: {after: 2, within: 10m, then: backoff}, rules: [{path: debug, mode: absent}]}
target: {debug: true}
steps:
  - {propose: operator, desired: {}, expect: {warnings: []}}
  - outside: {debug: true}
  - {propose: operator, expect: {patch: {debug: null}, warnings: []}}
  - outside: {debug: true}
  - {propose: operator, expect: {patch: {debug: null}, warnings: [FIGHT]}}
  - outside: {debug: true}
  - {propose: operator, expect: {outcome: BLOCKED, reasons: {debug: BACKING_OFF}, requeueAfter: 10m}}
  - wait: 10m
  - {propose: operator, expect: {patch: {debug: null}, warnings: []}}
---
scenario: absent removals that fail, or are far apart, are no fight
policy: {kind: k, fight: {after: 2, within: 10m, then: backoff}, rules: [{path: debug, mode: absent}]}
target: {debug: true}
steps:
  - {propose: operator, desired: {}}
  - outside: {debug: true}
  - {propose: operator, write: failed}
  - {propose: operator, write: failed}
  - {propose: operator, expect: {warnings: []}}
  - wait: 10m
  - outside: {debug: true}
  - {propose: operator, expect: {warnings: []}}
  - outside: {debug: true}
  - {propose: operator, expect: {patch: {debug: null}, warnings: []}}
---
scenario: the revert that starts a back-off is resent until it lands, and then no more
policy: {kind: k, readLag: 1m, fight: {after: 1, then: backoff}}
steps:
  - {propose: a, desired: {size: 1}}
  - outside: {size: 2}
  - {propose: a, write: lost, expect: {warnings: [FIGHT]}}
  - {propose: a, expect: {patch: {size: 1}}}
  - outside: {size: 3}
  - {propose: a, expect: {reasons: {size: BACKING_OFF}}}
