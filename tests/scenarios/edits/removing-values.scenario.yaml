scenario: remove in an edit deletes once and leaves nothing behind
policy: {kind: core.Node}
target: {metadata: {labels: {pool: web, canary: "true"}}}
steps:
  - propose: cli
    edit: true
    desired: {metadata: {labels: {pool: batch}}}
    remove: [metadata.labels.canary]
    expect: {outcome: UPDATE, patch: {metadata: {labels: {pool: batch, canary: null}}}}
  - propose: operator
    desired: {metadata: {labels: {pool: web, canary: "true"}}}
    expect: {outcome: UPDATE, patch: {metadata: {labels: {pool: web, canary: "true"}}}}
  - propose: cli
    edit: true
    desired: {}
    remove: [metadata.labels.canary]
    expect: {outcome: BLOCKED, reasons: {metadata.labels.canary: OWNED_BY_OTHER}}
---
scenario: an edit removes single items from a keyed list and a set, and a second run finds nothing to do
policy:
  kind: core.Node
  versionField: metadata.resourceVersion
  fields:
    spec.taints: {keys: [key]}
    metadata.finalizers: {list: set}
target:
  metadata: {resourceVersion: "7", finalizers: [drain, backup]}
  spec: {taints: [{key: starting, effect: NoSchedule}, {key: gpu, effect: NoSchedule}]}
steps:
  - propose: cli
    edit: true
    desired: {}
    remove: ['spec.taints[key="starting"]', 'metadata.finalizers[="drain"]']
    expect:
      patch:
        metadata: {resourceVersion: "7", finalizers: [backup]}
        spec: {taints: [{key: gpu, effect: NoSchedule}]}
      reasons: {'spec.taints[key="starting"]': CHANGED, 'metadata.finalizers[="drain"]': CHANGED}
  - propose: cli
    edit: true
    desired: {}
    remove: ['spec.taints[key="starting"]', 'metadata.finalizers[="drain"]']
    expect: {outcome: NO_CHANGE}
---
scenario: an edit that both sets and removes a path is rejected as a whole
policy: {kind: core.Node}
target: {labels: {pool: web, zone: a}}
steps:
  - propose: cli
    edit: true
    desired: {labels: {pool: batch, zone: b}}
    remove: [labels.pool]
    expect:
      outcome: REJECTED
      reasons: {labels.pool: INVALID}
      target: {labels: {pool: web, zone: a}}
---
scenario: a forced removal of a set item leaves its claim, and the holder puts it back
policy: {kind: k, fields: {finalizers: {list: set}}}
steps:
  - {propose: a, desired: {finalizers: [x, y]}}
  - {propose: cli, edit: true, desired: {finalizers: [x]}, remove: ['finalizers[="x"]'], expect: {outcome: REJECTED}}
  - {propose: cli, edit: true, desired: {}, remove: ['finalizers[="x"]'], expect: {outcome: BLOCKED}}
  - {propose: cli, edit: true, force: true, desired: {}, remove: ['finalizers[="x"]'], expect: {patch: {finalizers: [y]}}}
  - {propose: a, expect: {patch: {finalizers: [y, x]}}}
---
scenario: an edit can remove an item that has a create-only field in it
policy:
  kind: example.Balancer
  fields: {backends: {keys: [group]}}
  rules: [{path: "backends[*].capacity", mode: initial}]
target: {backends: [{group: a, capacity: 1}, {group: b, capacity: 1}]}
steps:
  - propose: cleanup
    edit: true
    desired: {}
    remove: ['backends[group="a"]']
    expect: {patch: {backends: [{group: b, capacity: 1}]}}
---
scenario: a removal that names an item by more than its keys is invalid
policy: {kind: k, fields: {pools: {keys: [name]}}}
target: {pools: [{name: web, size: 1}]}
steps:
  - {propose: cli, edit: true, desired: {}, remove: ['pools[name="web",size=2]'], expect: {outcome: REJECTED}}
