scenario: declared storage is a floor while the disk grows by itself
source: https://github.com/crossplane-contrib/provider-aws/issues/2306
policy:
  kind: rds.DBInstance
  rules:
    - {path: allocatedStorage, when: has(next.maxAllocatedStorage), mode: atLeast}
steps:
  - propose: provider-aws
    desired: {allocatedStorage: 100, maxAllocatedStorage: 500}
    expect: {outcome: CREATE}
  - outside: {allocatedStorage: 150}
  - propose: provider-aws
    expect: {outcome: NO_CHANGE, reasons: {allocatedStorage: SATISFIED}}
  # Even a deliberate edit is not sent if it would shrink the disk.
  - propose: provider-aws
    change: {allocatedStorage: 120}
    expect: {outcome: NO_CHANGE, reasons: {allocatedStorage: SATISFIED}, target: {allocatedStorage: 150}}
  - propose: provider-aws
    change: {allocatedStorage: 200}
    expect: {outcome: UPDATE, patch: {allocatedStorage: 200}, reasons: {allocatedStorage: CHANGED}}
---
scenario: a ceiling lets the value fall and pulls it back when it rises too far
policy:
  kind: logs.LogGroup
  rules:
    - {path: retentionInDays, mode: atMost}
target: {retentionInDays: 7}
steps:
  - propose: compliance
    desired: {retentionInDays: 30}
    expect: {outcome: NO_CHANGE, reasons: {retentionInDays: SATISFIED}}
  - outside: {retentionInDays: 365}
  - propose: compliance
    expect: {outcome: UPDATE, patch: {retentionInDays: 30}, reasons: {retentionInDays: CHANGED}}
---
scenario: a value that has no place in the order is blocked
policy:
  kind: atlas.Cluster
  fields:
    instanceSize:
      compare: {order: [M10, M20, M30]}
      range: {min: next.minInstanceSize, max: next.maxInstanceSize}
steps:
  - propose: operator
    desired: {instanceSize: M10, minInstanceSize: M10, maxInstanceSize: M30}
  - propose: operator
    change: {instanceSize: M25}
    expect: {outcome: BLOCKED, reasons: {instanceSize: POLICY_ERROR}, target: {instanceSize: M10}}
  - propose: operator
    change: {instanceSize: M20}
    expect: {outcome: UPDATE, patch: {instanceSize: M20}}
---
scenario: a minimum version never downgrades, and a release candidate is below its release
policy:
  kind: gke.Cluster
  fields:
    masterVersion: {compare: version}
  rules:
    - {path: masterVersion, mode: atLeast}
target: {masterVersion: v1.9.0}
steps:
  - propose: operator
    desired: {masterVersion: "1.9"}
    expect: {outcome: NO_CHANGE, reasons: {masterVersion: IN_SYNC}}
  - outside: {masterVersion: v1.10.2}
  - propose: operator
    expect: {outcome: NO_CHANGE, reasons: {masterVersion: SATISFIED}}
  - outside: {masterVersion: v1.11.0-rc1}
  - propose: operator
    change: {masterVersion: "1.11"}
    expect: {patch: {masterVersion: "1.11"}, reasons: {masterVersion: CHANGED}}
---
scenario: a ceiling in days holds against a retention in hours, and fills in a missing one
policy:
  kind: loki.Tenant
  fields:
    retention: {compare: duration}
  rules:
    - {path: retention, mode: atMost}
target: {name: shop, retention: 720h0m0s}
steps:
  - propose: compliance
    desired: {retention: 30d}
    expect: {outcome: NO_CHANGE, reasons: {retention: IN_SYNC}}
  - outside: {retention: 719h59m}
  - propose: compliance
    expect: {outcome: NO_CHANGE, reasons: {retention: SATISFIED}}
  - outside: {retention: 720h1s}
  - propose: compliance
    expect: {patch: {retention: 30d}, reasons: {retention: CHANGED}}
  - outside: {retention: null}
  - propose: compliance
    expect: {patch: {retention: 30d}, reasons: {retention: CHANGED}}
---
scenario: floors and ceilings order versions, times and durations
policy:
  kind: k
  fields: {v: {compare: version}, w: {compare: version}, t: {compare: timestamp}, d: {compare: duration}}
  rules: [{path: [v, w, t, s], mode: atLeast}, {path: d, mode: atMost}]
target: {v: 1.30.0-rc1, w: v1.10, t: "2030-01-01T01:00:00+02:00", d: 37h, s: b}
steps:
  - propose: a
    desired: {v: v1.30, w: 1.9.7, t: "2030-01-01T00:00:00Z", d: 1.5d, s: a}
    expect: {patch: {v: v1.30, t: "2030-01-01T00:00:00Z", d: 1.5d}, reasons: {w: SATISFIED, s: POLICY_ERROR}}
