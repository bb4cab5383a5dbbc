scenario: an accepted write is awaited for a limited time and then sent again
policy: {kind: gke.NodePool, inFlightFor: 10m}
target: {nodeCount: 3}
steps:
  - propose: operator
    desired: {nodeCount: 5}
    write: accepted
    expect: {patch: {nodeCount: 5}}
  - wait: 4m
  - propose: operator
    expect: {outcome: WAIT, reasons: {nodeCount: PENDING}, requeueAfter: 6m}
  - wait: 7m
  - propose: operator
    expect: {outcome: UPDATE, patch: {nodeCount: 5}}
---
scenario: going back to the live value waits for the write in flight and then undoes it
policy: {kind: gke.NodePool}
target: {nodeCount: 2}
steps:
  - propose: operator
    desired: {nodeCount: 5}
    write: accepted
  - propose: operator
    change: {nodeCount: 2}
    expect: {outcome: WAIT, reasons: {nodeCount: PENDING}, requeueAfter: 15m}
  - outside: {nodeCount: 5}
  - propose: operator
    expect: {outcome: UPDATE, patch: {nodeCount: 2}, reasons: {nodeCount: CHANGED}}
---
scenario: an accepted write that is later reported as failed is sent again at once
policy: {kind: gke.NodePool}
target: {nodeCount: 3}
steps:
  - propose: operator
    desired: {nodeCount: 5}
    write: accepted
  - propose: operator
    expect: {outcome: WAIT}
  - confirm: operator
    result: failed
  - propose: operator
    expect: {outcome: UPDATE, patch: {nodeCount: 5}, reasons: {nodeCount: CHANGED}}
---
scenario: a write in flight delays changes to its list and stays in the full document
policy:
  kind: gce.BackendService
  fields:
    backends: {keys: [group]}
target: {timeoutSec: 30, backends: [{group: neg-a}]}
steps:
  - propose: cluster-b
    desired: {timeoutSec: 60, backends: [{group: neg-b}]}
    write: accepted
  - propose: cluster-c
    desired: {description: shop, backends: [{group: neg-c}]}
    expect:
      patch: {description: shop}
      document: {description: shop, timeoutSec: 60, backends: [{group: neg-a}, {group: neg-b}]}
      reasons: {'backends[group="neg-c"]': PENDING}
  - outside: {timeoutSec: 60, 'backends[group="neg-b"]': {group: neg-b}}
  - propose: cluster-c
    expect: {patch: {backends: [{group: neg-a}, {group: neg-b}, {group: neg-c}]}}
---
scenario: a resize in progress is neither repeated nor undone by the next update
source: https://github.com/aws-controllers-k8s/community/issues/1773
policy:
  kind: rds.DBInstance
  fields:
    dbInstanceClass: {pending: 'live.?pendingModifiedValues.?dbInstanceClass'}
target: {dbInstanceClass: db.t3.micro, deletionProtection: false}
steps:
  - propose: ack-rds
    desired: {dbInstanceClass: db.m5.large, deletionProtection: false}
    write: accepted
    expect: {outcome: UPDATE, patch: {dbInstanceClass: db.m5.large}}
  - outside: {pendingModifiedValues: {dbInstanceClass: db.m5.large}}
  - propose: ack-rds
    change: {deletionProtection: true}
    expect:
      outcome: UPDATE
      patch: {deletionProtection: true}
      document: {dbInstanceClass: db.m5.large, deletionProtection: true, pendingModifiedValues: {dbInstanceClass: db.m5.large}}
      reasons: {dbInstanceClass: PENDING, deletionProtection: CHANGED}
  # Longer than a write stays in flight: only the target's own queue shows that the resize is under way.
  - wait: 40m
  - propose: ack-rds
    expect: {outcome: WAIT, reasons: {dbInstanceClass: PENDING}}
  - propose: ack-rds
    change: {dbInstanceClass: db.m5.xlarge}
    expect: {outcome: UPDATE, patch: {dbInstanceClass: db.m5.xlarge}, reasons: {dbInstanceClass: CHANGED}}
---
scenario: the fields of one accepted write land and expire separately
policy: {kind: gke.NodePool, inFlightFor: 10m}
target: {nodeCount: 3, version: "1.29"}
steps:
  - propose: operator
    desired: {nodeCount: 5, version: "1.30"}
    write: accepted
  - wait: 3m
  - outside: {nodeCount: 5}
  - propose: operator
    change: {nodeCount: 6}
    expect:
      patch: {nodeCount: 6}
      document: {nodeCount: 6, version: "1.30"}
      reasons: {nodeCount: CHANGED, version: PENDING}
      requeueAfter: 7m
  - wait: 8m
  - propose: operator
    expect: {patch: {version: "1.30"}, reasons: {nodeCount: IN_SYNC, version: CHANGED}}
---
scenario: an accepted write lands by halves and only the rest is undone by its failure
target: {cpu: 1, mem: 1}
steps:
  - {propose: a, desired: {cpu: 2, mem: 2}, write: accepted}
  - outside: {cpu: 2}
  - wait: 5m
  - {propose: a, expect: {outcome: WAIT, reasons: {cpu: IN_SYNC, mem: PENDING}, requeueAfter: 10m}}
  - {confirm: a, result: failed}
  - {propose: b, desired: {cpu: 3, mem: 3}, expect: {patch: {mem: 3}, reasons: {cpu: OWNED_BY_OTHER}}}
---
scenario: a write is not sent under a parent whose removal is in flight
policy:
  kind: example.Thing
steps:
  - propose: m
    desired: {n: 1, a: {x: 1}}
  - propose: m
    desired: {n: 1}
    write: accepted
    expect: {patch: {a: null}}
  - propose: c
    edit: true
    desired: {a: {y: 1}}
    expect: {outcome: WAIT}
---
scenario: an onChange value taken back during an accepted write is sent
policy:
  kind: example.Thing
  rules: [{path: a, mode: onChange}]
steps:
  - propose: m
    desired: {a: 1}
  - propose: m
    desired: {a: 5}
    write: accepted
  - propose: m
    desired: {a: 1}
  - outside: {a: 6}
  - wait: 16m
  - propose: m
    expect: {patch: {a: 1}}
---
scenario: a JSON Patch that adds an object carries what another manager's write is putting there
policy: {kind: k, format: jsonPatch}
target: {}
steps:
  - {propose: billing, desired: {meta: {tags: {cost: shop}}}, write: accepted}
  - outside: {meta: {tags: {cost: shop}}}
  - propose: labeller
    desired: {meta: {tags: {team: web}}}
    seen: {meta: null}
    expect: {target: {meta.tags: {cost: shop, team: web}}}
---
scenario: a JSON Patch waits to add an object in which a secret is in flight
policy: {kind: k, format: jsonPatch, fields: {auth.token: {sensitive: true}}}
target: {}
steps:
  - {propose: rotator, desired: {auth: {token: new-value}}, write: accepted}
  - {propose: operator, desired: {auth: {user: app}, size: 1}, expect: {target: {size: 1, auth: null}, reasons: {auth.user: PENDING}}}
---
scenario: an accepted empty object is not sent twice
target: {}
steps:
  - {propose: a, desired: {cache: {}}, write: accepted}
  - {propose: a, expect: {outcome: WAIT}}
