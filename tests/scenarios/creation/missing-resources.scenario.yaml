scenario: a creation carries a value that missing would mean, and a field that follows another
policy:
  kind: atlas.Cluster
  fields:
    paused: {missingMeans: false}
    readOnlySize: {follows: next.electableSize}
steps:
  - propose: operator
    desired: {paused: false, electableSize: M30, readOnlySize: M10}
    expect:
      outcome: CREATE
      patch: {paused: false, electableSize: M30, readOnlySize: M30}
      reasons: {paused: CREATED}
---
scenario: a resource is not created while one of its fields is held
policy:
  kind: rds.DBInstance
  rules:
    - {path: storage, mode: initial}
steps:
  - hold: on-call
    paths: [storage]
    for: 1h
    because: the quota is being raised
  - propose: operator
    desired: {engine: postgres, storage: 100}
    expect: {outcome: BLOCKED, patch: null, reasons: {storage: HELD}}
  - lift: on-call
  - propose: operator
    expect: {outcome: CREATE, patch: {engine: postgres, storage: 100}}
---
scenario: an edit does not create a missing resource
policy: {kind: eks.Nodegroup}
steps:
  - propose: eksctl
    edit: true
    desired: {scalingConfig: {maxSize: 20}}
    expect: {outcome: REJECTED, patch: null}
---
scenario: a resource that is not yet visible is not created twice while reads lag
policy: {kind: iam.Role, readLag: 30s}
steps:
  - propose: operator
    desired: {maxSessionDuration: 3600}
    expect: {outcome: CREATE}
  - propose: operator
    seen: null
    expect: {outcome: WAIT, requeueAfter: 30s}
  - wait: 1m
  - replace: null
  - propose: operator
    expect: {outcome: CREATE, patch: {maxSessionDuration: 3600}}
---
scenario: nobody creates a resource whose creation is in flight, until that has taken too long
policy: {kind: eks.Cluster, inFlightFor: 20m}
steps:
  - propose: capa
    desired: {version: "1.30"}
    write: accepted
    expect: {outcome: CREATE}
  - wait: 5m
  - propose: capa
    expect: {outcome: WAIT, patch: null, requeueAfter: 15m}
  - propose: tagger
    desired: {tags: {team: shop}}
    expect: {outcome: WAIT, patch: null}
  - wait: 16m
  - propose: capa
    expect: {outcome: CREATE, patch: {version: "1.30"}}
  - propose: tagger
    expect: {outcome: UPDATE, patch: {tags: {team: shop}}}
---
scenario: a second manager waits for a slow creation and creates with the holder's value after it expires
policy: {kind: k, inFlightFor: 20m}
steps:
  - {propose: infra, desired: {tier: large, region: eu}, write: accepted}
  - wait: 5m
  - {propose: app, desired: {tier: small, db: shop}, expect: {outcome: WAIT, patch: null, requeueAfter: 15m}}
  - wait: 16m
  - {propose: app, expect: {outcome: CREATE, patch: {tier: large, db: shop}, reasons: {tier: OWNED_BY_OTHER}}}
  - {propose: infra, expect: {patch: {region: eu}}}
---
scenario: a change after an unconfirmed creation is sent, not adopted
policy: {kind: k, rules: [{path: n, mode: onChange}]}
steps:
  - {propose: a, desired: {n: 1, x: 1}, write: unconfirmed}
  - {propose: a, desired: {n: 2, x: 1}, expect: {patch: {n: 2}}}
---
scenario: a create that finds the resource already there resets nothing
policy:
  kind: apps.Deployment
  rules: [{path: spec.replicas, owner: hpa, others: onChange}]
target: {spec: {replicas: 40}}
steps:
  # The controller's cache has not seen the resource yet.
  - {propose: argocd, desired: {spec: {replicas: 2}}, seen: null, write: failed, expect: {outcome: CREATE}}
  - {propose: argocd, expect: {outcome: NO_CHANGE, warnings: [DISREGARDED]}}
---
scenario: an empty list is sent only in a creation, and not under never
policy: {kind: k, fields: {tags: {list: set}, zones: {list: set}}, rules: [{path: zones, mode: never}]}
steps:
  - {propose: a, desired: {tags: [], zones: []}, expect: {patch: {tags: []}}}
  - outside: {tags: null}
  - {propose: a, change: {size: 1}, expect: {patch: {size: 1}}}
