scenario: a bound that would move an immutable value is not sent
policy:
  kind: storage.Volume
  fields:
    sizeGb:
      range: {max: next.quotaGb}
  rules:
    - {path: sizeGb, mode: immutable}
target: {sizeGb: 80, quotaGb: 100}
steps:
  - propose: operator
    desired: {quotaGb: 50}
    expect: {outcome: BLOCKED, reasons: {quotaGb: NEEDS_REPLACEMENT}}
  - propose: operator
    change: {quotaGb: 90}
    expect: {patch: {quotaGb: 90}}
---
scenario: a bound that would move a held size waits, while one that leaves it alone goes
policy:
  kind: eks.Nodegroup
  fields:
    size: {range: {min: next.minSize, max: next.maxSize}}
target: {minSize: 1, maxSize: 20, size: 15, version: "1.30"}
steps:
  - hold: on-call
    paths: [size]
    for: 1h
    because: a sale is running
  - propose: terraform
    desired: {maxSize: 10, version: "1.31"}
    expect: {patch: {version: "1.31"}, reasons: {maxSize: HELD}}
  - propose: terraform
    change: {maxSize: 16}
    expect: {patch: {maxSize: 16}}
  - lift: on-call
  - propose: terraform
    change: {maxSize: 10}
    expect: {patch: {maxSize: 10, size: 10}, reasons: {size: ADJUSTED}}
---
scenario: a bound that would move a value that is never sent is a policy error
policy:
  kind: eks.Nodegroup
  fields:
    size: {range: {min: next.minSize}}
  rules:
    - {path: size, mode: never}
target: {minSize: 1, size: 3}
steps:
  - propose: terraform
    desired: {minSize: 5}
    expect: {outcome: BLOCKED, reasons: {minSize: POLICY_ERROR}, target: {minSize: 1, size: 3}}
  - outside: {size: 6}
  - propose: terraform
    expect: {patch: {minSize: 5}, reasons: {minSize: CHANGED}}
---
scenario: a bound that would move a held size waits while the rest goes out
policy: {kind: k, fields: {size: {range: {min: next.min, max: next.max}}}}
target: {min: 1, max: 10, size: 8, label: a}
steps:
  - {propose: scaler, desired: {size: 8}}
  - {hold: oncall, paths: [size], for: 20m}
  - {propose: tf, desired: {max: 5, label: b}, allOrNothing: true, expect: {outcome: REJECTED}}
  - {propose: tf, expect: {patch: {label: b}, reasons: {max: HELD}, requeueAfter: 20m}}
  - {lift: oncall}
  - {propose: tf, expect: {patch: {max: 5, size: 5}, reasons: {size: ADJUSTED}, owners: {size: scaler}}}
  - {propose: scaler, expect: {outcome: NO_CHANGE, reasons: {size: CLAMPED}}}
---
scenario: a bound is checked against a size in flight
policy: {kind: k, fields: {size: {range: {max: next.max}}}}
target: {size: 2, max: 10}
steps:
  - {propose: s, desired: {size: 9}, write: accepted}
  - {propose: t, desired: {max: 5}, expect: {patch: null}}
  - outside: {size: 9}
  - {propose: t, expect: {patch: {max: 5, size: 5}}}
---
scenario: a blocked bound does not make room for a size
policy: {kind: k, fields: {size: {range: {max: next.max}}}}
target: {size: 2, max: 10}
steps:
  - {propose: p, desired: {max: 10}}
  - {propose: t, desired: {max: 20, size: 15}, expect: {outcome: REJECTED, reasons: {size: OUT_OF_RANGE}}}
  - {propose: t, force: true, expect: {patch: {max: 20, size: 15}}}
---
scenario: a queued maximum already makes room for a larger size
policy:
  kind: rds.DBInstance
  fields:
    maxStorage: {compare: quantity, pending: 'live.?queued.?maxStorage'}
    storage: {compare: quantity, range: {max: next.maxStorage}}
target: {storage: 80Gi, maxStorage: 100Gi, queued: {maxStorage: 1Ti}}
steps:
  - propose: operator
    desired: {storage: 500Gi, maxStorage: 1Ti}
    expect:
      patch: {storage: 500Gi}
      document: {storage: 500Gi, maxStorage: 1Ti, queued: {maxStorage: 1Ti}}
      reasons: {maxStorage: PENDING, storage: CHANGED}
  - propose: operator
    change: {maxStorage: 1024Gi}
    expect: {outcome: WAIT, reasons: {maxStorage: PENDING}, requeueAfter: 5m}
  - outside: {maxStorage: 1Ti, queued: null}
  - propose: operator
    expect: {outcome: NO_CHANGE, warnings: []}
