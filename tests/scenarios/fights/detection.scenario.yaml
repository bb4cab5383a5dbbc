scenario: by default a fight is reported and the drift is still reverted
policy:
  kind: apps.Deployment
  fight: {after: 2, within: 10m}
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
    expect: {outcome: UPDATE, patch: {spec: {replicas: 2}}, reasons: {spec.replicas: DRIFT_REVERTED}, warnings: [FIGHT]}
---
scenario: failed writes are no fight
policy:
  kind: apps.Deployment
  fight: {after: 2, within: 10m, then: backoff}
target: {spec: {replicas: 6}}
steps:
  - propose: argocd
    desired: {spec: {replicas: 2}}
  - outside: {spec.replicas: 6}
  - propose: argocd
    write: failed
  - propose: argocd
    write: failed
    expect: {outcome: UPDATE, warnings: []}
  - propose: argocd
    expect: {outcome: UPDATE, patch: {spec: {replicas: 2}}, warnings: []}
---
scenario: resending a lost patch is no fight
policy:
  kind: apps.Deployment
  fight: {after: 2, within: 10m, then: backoff}
steps:
  - propose: argocd
    desired: {spec: {replicas: 2}}
  - outside: {spec.replicas: 6}
  - propose: argocd
    write: lost
  - propose: argocd
    write: lost
    expect: {outcome: UPDATE, warnings: []}
  - propose: argocd
    expect: {outcome: UPDATE, patch: {spec: {replicas: 2}}, warnings: []}
---
scenario: putting back an item that keeps being deleted is a fight too
policy:
  kind: gce.BackendService
  fight: {after: 2, within: 10m}
  fields:
    backends: {keys: [group]}
steps:
  - propose: autoneg
    desired: {name: web, backends: [{group: a, maxRate: 100}]}
  - outside: {'backends[group="a"]': null}
  - propose: autoneg
    expect: {outcome: UPDATE, reasons: {'backends[group="a"]': CREATED}, warnings: []}
  - outside: {'backends[group="a"]': null}
  - propose: autoneg
    expect: {patch: {backends: [{group: a, maxRate: 100}]}, warnings: [FIGHT]}
---
scenario: reverts that are far apart are no fight
policy:
  kind: apps.Deployment
  fight: {after: 2, within: 10m, then: backoff}
steps:
  - propose: argocd
    desired: {spec: {replicas: 2}}
  - outside: {spec.replicas: 6}
  - propose: argocd
  - wait: 11m
  - outside: {spec.replicas: 6}
  - propose: argocd
    expect: {patch: {spec: {replicas: 2}}, warnings: []}
  - wait: 9m
  - outside: {spec.replicas: 6}
  - propose: argocd
    expect: {patch: {spec: {replicas: 2}}, warnings: [FIGHT]}
---
scenario: recreating a deleted resource is no fight
policy: {kind: k, fight: {after: 1, then: backoff}}
steps:
  - {propose: a, desired: {x: 1}}
  - replace: null
  - {propose: a, expect: {outcome: CREATE, warnings: []}}
  - replace: null
  - {propose: a, expect: {outcome: CREATE, warnings: []}}
---
scenario: a reordering that keeps being undone is a fight
policy: {kind: k, fight: {after: 2, then: backoff}, fields: {l: {list: set, ordered: true}}}
steps:
  - {propose: a, desired: {l: [a, b]}}
  - outside: {l: [b, a]}
  - {propose: a, expect: {reasons: {l: DRIFT_REVERTED}, warnings: []}}
  - outside: {l: [b, a]}
  - {propose: a, expect: {warnings: [FIGHT]}}
  - outside: {l: [b, a]}
  - {propose: a, expect: {outcome: BLOCKED, reasons: {l: BACKING_OFF}}}
---
scenario: an accepted revert that expires and is resent is one revert
policy: {kind: k, inFlightFor: 1m, fight: {after: 2, then: backoff}}
steps:
  - {propose: a, desired: {x: 1}}
  - outside: {x: 2}
  - {propose: a, write: accepted}
  - wait: 2m
  - {propose: a, expect: {patch: {x: 1}, warnings: []}}
