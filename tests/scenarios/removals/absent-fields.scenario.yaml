scenario: a rule keeps a field absent, whoever declares it or puts it back
policy:
  kind: core.Node
  rules:
    - {path: metadata.labels.canary, mode: absent}
target: {metadata: {labels: {pool: web, canary: "true"}}}
steps:
  - propose: operator
    desired: {metadata: {labels: {pool: web}}}
    expect: {outcome: UPDATE, patch: {metadata: {labels: {canary: null}}}, reasons: {metadata.labels.canary: MUST_BE_ABSENT}}
  - propose: rollout
    desired: {metadata: {labels: {canary: "true"}}}
    expect: {patch: null, reasons: {metadata.labels.canary: MUST_BE_ABSENT}}
  - outside: {metadata.labels.canary: "true"}
  - propose: operator
    expect: {outcome: UPDATE, patch: {metadata: {labels: {canary: null}}}}
---
scenario: a parent is neither removed nor replaced past a rule inside it
policy:
  kind: helm.Values
  rules:
    - {path: persistence.storageClass, mode: immutable}
target: {replicaCount: 1, persistence: {storageClass: ssd, size: 10Gi}}
steps:
  - propose: cli
    edit: true
    desired: {}
    remove: [persistence]
    expect: {outcome: BLOCKED, reasons: {persistence: NEEDS_REPLACEMENT}}
  - propose: team
    desired: {persistence: false}
    expect: {outcome: BLOCKED, target: {persistence: {storageClass: ssd, size: 10Gi}}}
---
scenario: a field that must be absent and shows only its default is not removed for ever
policy:
  kind: example.Thing
  fields: {a: {missingMeans: false}}
  rules: [{path: a, mode: absent}]
target: {a: true, n: 1}
steps:
  - propose: m
    desired: {n: 1}
    stored: {a: false}
  - propose: m
    expect: {patch: null}
---
scenario: an object that must be absent is emptied around the version field
policy:
  kind: example.Thing
  versionField: meta.etag
  rules: [{path: meta, mode: absent}]
target: {name: web, meta: {etag: e1, note: old}}
steps:
  - propose: m
    desired: {name: web}
    expect: {outcome: UPDATE, patch: {meta: {etag: e1, note: null}}}
