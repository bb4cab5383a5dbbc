scenario: a request beyond the range is clamped once, and follows the bound when it rises
policy:
  kind: autoscaling.Group
  fields:
    desiredCapacity:
      range: {min: next.minSize, max: next.maxSize, requested: clamp}
steps:
  - propose: operator
    desired: {minSize: 1, maxSize: 10, desiredCapacity: 2}
  - propose: operator
    change: {desiredCapacity: 30}
    expect: {outcome: UPDATE, patch: {desiredCapacity: 10}, reasons: {desiredCapacity: CLAMPED}}
  - propose: operator
    expect: {outcome: NO_CHANGE}
  - propose: operator
    change: {maxSize: 40}
    expect: {outcome: UPDATE, patch: {maxSize: 40, desiredCapacity: 30}}
---
scenario: a request above its own container's limit is rejected, and the rest is sent once it fits
policy:
  kind: core.Pod
  fields:
    containers: {keys: [name]}
    "**.memory": {compare: quantity}
    containers[*].requests.memory: {range: {max: item.limits.memory}}
  rules:
    - {path: 'containers[*].image', mode: onChange}
steps:
  - propose: helm
    desired:
      containers:
        - {name: web, image: "web:1", requests: {memory: 512Mi}, limits: {memory: 1Gi}}
        - {name: cache, requests: {memory: 4Gi}, limits: {memory: 8Gi}}
    expect: {outcome: CREATE}
  - propose: helm
    change: {'containers[name="web"].requests.memory': 1536Mi, 'containers[name="web"].image': "web:2"}
    expect:
      outcome: REJECTED
      reasons: {'containers[name="web"].requests.memory': OUT_OF_RANGE}
      says: [1536Mi, 'containers[name="web"].limits.memory']
  # The rejection recorded nothing, so the new image is still a change.
  - propose: helm
    change: {'containers[name="web"].limits.memory': 2Gi}
    expect:
      outcome: UPDATE
      target:
        containers[name="web"]: {name: web, image: "web:2", requests: {memory: 1536Mi}, limits: {memory: 2Gi}}
---
scenario: a clamped request counts as applied, so later scaling is kept
policy:
  kind: eks.Nodegroup
  fields:
    size: {range: {min: next.minSize, max: next.maxSize, requested: clamp}}
  rules:
    - {path: size, owner: cluster-autoscaler, others: onChange}
steps:
  - propose: terraform
    desired: {minSize: 2, maxSize: 10, size: 0}
    expect: {outcome: CREATE, patch: {minSize: 2, maxSize: 10, size: 2}, reasons: {size: CLAMPED}}
  - outside: {size: 6}
  - propose: terraform
    expect: {outcome: NO_CHANGE, reasons: {size: DRIFT_KEPT}}
  - propose: cluster-autoscaler
    desired: {size: 50}
    expect: {patch: {size: 10}, reasons: {size: CLAMPED}}
---
scenario: sizes written as text cannot be bounded until the policy says how to compare them
policy:
  kind: storage.Volume
  fields:
    size: {range: {max: next.quota}}
target: {size: 10Gi, quota: 100Gi}
steps:
  - propose: operator
    desired: {size: 20Gi}
    expect: {outcome: BLOCKED, reasons: {size: POLICY_ERROR}}
  - policy:
      kind: storage.Volume
      fields:
        size: {compare: quantity, range: {max: next.quota}}
  - propose: operator
    expect: {patch: {size: 20Gi}, reasons: {size: CHANGED}}
---
scenario: a holder's value that does not fit a creation is reported as adjusted
policy:
  kind: example.Pool
  fields:
    size: {range: {min: next.?min}}
target: {size: 1}
steps:
  - propose: sizer
    desired: {size: 1}
  - replace: null
  - propose: creator
    desired: {min: 2, size: 3}
    expect: {outcome: CREATE, patch: {min: 2, size: 2}, reasons: {size: ADJUSTED}}
---
scenario: a clamped onChange value is not promised for later
policy:
  kind: example.Thing
  fields: {size: {range: {min: next.min, max: next.max, requested: clamp}}}
  rules: [{path: size, mode: onChange}]
steps:
  - propose: a
    desired: {min: 1, max: 10, size: 2}
  - propose: a
    change: {size: 15}
    expect: {reasons: {size: CLAMPED}, hides: [applies in full]}
  - propose: a
    change: {max: 20}
    expect: {patch: {max: 20}}
---
scenario: a refusal does not advise raising a bound that the request raises already
policy:
  kind: example.Thing
  fields: {size: {range: {min: next.min, max: next.max}}}
steps:
  - propose: a
    desired: {min: 1, max: 10, size: 2}
  - hold: b
    paths: [max]
    for: 1h
    because: budget
  - propose: a
    change: {max: 20, size: 15}
    expect: {hides: [raise max to 15 in the same request]}
---
scenario: a floor that is clamped never shrinks the live value
policy:
  kind: rds.DBInstance
  fields: {storage: {range: {max: next.quota, requested: clamp}}}
  rules: [{path: storage, mode: atLeast}]
target: {storage: 150, quota: 100}
steps:
  - {propose: operator, desired: {storage: 200}, expect: {outcome: NO_CHANGE, target: {storage: 150}}}
---
scenario: a clamped onChange value counts as applied and is not sent when the bound rises
policy: {kind: k, fields: {mem: {compare: quantity, range: {max: context.quota, requested: clamp}}}, rules: [{path: mem, mode: onChange}]}
steps:
  - {propose: a, context: {quota: 2Gi}, desired: {mem: 1Gi}}
  - {propose: a, desired: {mem: 4Gi}, write: lost, expect: {patch: {mem: 2Gi}}}
  - {propose: a, write: unconfirmed, expect: {patch: {mem: 2Gi}, reasons: {mem: CLAMPED}}}
  - {propose: a, context: {quota: 8Gi}, expect: {outcome: NO_CHANGE, reasons: {mem: DRIFT_KEPT}}}
---
scenario: a value that is clamped to one that the target rewrote is not sent at the next proposal either
policy: {kind: k, fields: {size: {range: {min: 1, requested: clamp}}}}
target: {size: 5}
steps:
  - {propose: op, desired: {size: 1}, stored: {size: 2}}
  - {propose: op, desired: {size: 0}, expect: {outcome: NO_CHANGE, reasons: {size: CLAMPED}}}
  - {propose: op, expect: {outcome: NO_CHANGE}}
