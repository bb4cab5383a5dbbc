scenario: raising the minimum past the running size lifts the size in the same request
source: https://github.com/terraform-aws-modules/terraform-aws-eks/issues/748
policy:
  kind: eks.Nodegroup
  fields:
    scaling_config.desired_size:
      range: {min: next.scaling_config.min_size, max: next.scaling_config.max_size}
  rules:
    - {path: scaling_config.desired_size, owner: cluster-autoscaler}
steps:
  - propose: terraform
    desired: {scaling_config: {min_size: 3, max_size: 3, desired_size: 3}}
    expect: {outcome: CREATE}
  - propose: terraform
    change: {scaling_config.min_size: 4, scaling_config.max_size: 6}
    expect:
      outcome: UPDATE
      patch: {scaling_config: {min_size: 4, max_size: 6, desired_size: 4}}
      reasons: {scaling_config.desired_size: ADJUSTED}
      owners: {scaling_config.desired_size: cluster-autoscaler}
  - outside: {scaling_config.desired_size: 6}
  # Bounds that still contain the size go through alone.
  - propose: terraform
    change: {scaling_config.min_size: 5}
    expect:
      outcome: UPDATE
      patch: {scaling_config: {min_size: 5}}
      reasons: {scaling_config.min_size: CHANGED, scaling_config.desired_size: INITIAL_ONLY}
---
scenario: a bound that would move the live value can be refused instead
policy:
  kind: autoscaling.Group
  fields:
    desiredCapacity:
      range: {min: next.minSize, max: next.maxSize, live: reject}
target: {minSize: 1, maxSize: 10, desiredCapacity: 7}
steps:
  - propose: operator
    desired: {minSize: 1, maxSize: 10}
    expect: {outcome: NO_CHANGE}
  - propose: operator
    change: {maxSize: 5}
    expect:
      outcome: REJECTED
      reasons: {desiredCapacity: OUT_OF_RANGE}
      target: {maxSize: 10, desiredCapacity: 7}
  - propose: operator
    change: {maxSize: 7}
    expect: {outcome: UPDATE, patch: {maxSize: 7}}
---
scenario: a live value already outside bounds that do not move is only warned about
policy:
  kind: autoscaling.Group
  fields:
    desiredCapacity:
      range: {min: next.minSize, max: next.maxSize}
target: {minSize: 1, maxSize: 10, desiredCapacity: 12, defaultCooldown: 300}
steps:
  - propose: operator
    desired: {minSize: 1, maxSize: 10, defaultCooldown: 60}
    expect: {outcome: UPDATE, patch: {defaultCooldown: 60}, warnings: [OUTSIDE_RANGE]}
  - outside: {desiredCapacity: 10}
  - propose: operator
    expect: {outcome: NO_CHANGE, warnings: []}
---
scenario: a bound lowered past an unchanged value rejects no later request
policy:
  kind: autoscaling.Group
  fields:
    desiredCapacity:
      range: {max: next.maxSize}
steps:
  - propose: operator
    desired: {maxSize: 10, desiredCapacity: 9}
  - propose: operator
    change: {maxSize: 5}
    expect: {patch: {maxSize: 5, desiredCapacity: 5}}
  - propose: operator
    expect: {outcome: NO_CHANGE, reasons: {desiredCapacity: CLAMPED}}
  - propose: operator
    change: {defaultCooldown: 60}
    expect: {patch: {defaultCooldown: 60}}
  - propose: operator
    change: {desiredCapacity: 8}
    expect: {outcome: REJECTED, reasons: {desiredCapacity: OUT_OF_RANGE}}
---
scenario: switching a range on pulls the live value inside, and its follower with it
policy:
  kind: atlas.Cluster
  fields:
    size:
      compare: {order: [M10, M30, M50, M140]}
      range: {when: next.scaling.enabled, min: next.scaling.min, max: next.scaling.max}
    readOnlySize: {follows: next.size}
target: {size: M140, readOnlySize: M140, scaling: {enabled: false, min: M10, max: M50}}
steps:
  - propose: operator
    desired: {scaling: {enabled: false}}
    expect: {outcome: NO_CHANGE, warnings: []}
  - propose: operator
    change: {scaling.enabled: true}
    expect:
      patch: {size: M50, readOnlySize: M50, scaling: {enabled: true}}
      reasons: {size: ADJUSTED, readOnlySize: ADJUSTED}
---
scenario: bounds that are already crossed stop neither other work nor their repair
policy:
  kind: autoscaling.Group
  fields:
    size: {range: {min: next.minSize, max: next.maxSize}}
target: {minSize: 8, maxSize: 5, size: 9, cooldown: 300}
steps:
  - propose: operator
    desired: {cooldown: 60}
    expect: {outcome: UPDATE, patch: {cooldown: 60}}
  - propose: operator
    change: {maxSize: 10}
    expect: {patch: {maxSize: 10}, warnings: []}
  - propose: operator
    change: {maxSize: 7}
    expect: {outcome: REJECTED, reasons: {size: INVALID}, target: {maxSize: 10, size: 9}}
---
scenario: an adjusted value stays with its holder, who gets it back when the bound rises
policy:
  kind: autoscaling.Group
  fields:
    size: {range: {max: next.maxSize}}
target: {maxSize: 20, size: 1}
steps:
  - propose: team
    desired: {size: 15}
  - propose: finance
    desired: {maxSize: 10}
    expect: {patch: {maxSize: 10, size: 10}, reasons: {size: ADJUSTED}, owners: {size: team}}
  - propose: team
    expect: {outcome: NO_CHANGE, reasons: {size: CLAMPED}}
  - outside: {size: 4}
  - propose: team
    expect: {patch: {size: 10}, reasons: {size: CLAMPED}}
  - propose: finance
    change: {maxSize: 30}
    expect: {patch: {maxSize: 30}}
  - propose: team
    expect: {patch: {size: 15}}
---
scenario: switching a range on moves the size, and crossed bounds in live reject nothing
policy: {kind: k, fields: {size: {range: {min: next.min, max: next.max, when: next.auto}}}}
target: {auto: false, min: 3, max: 5, size: 9}
steps:
  - {propose: cli, edit: true, desired: {auto: true}, expect: {patch: {auto: true, size: 5}}}
  - outside: {min: 7}
  - {propose: a, desired: {label: x}, expect: {patch: {label: x}}}
  - outside: {min: 3}
  - {propose: a, change: {min: 6}, expect: {outcome: REJECTED}}
---
scenario: an edit that lowers a bound in a list item is rejected on the bounded field
policy:
  kind: k
  fields: {pools: {keys: [name]}, 'pools[*].size': {range: {max: item.max, live: reject}}}
target: {pools: [{name: a, size: 8, max: 10}, {name: b, size: 2, max: 10}]}
steps:
  - {propose: cli, edit: true, desired: {pools: [{name: a, max: 5}, {name: b, max: 5}]}, expect: {outcome: REJECTED, reasons: {'pools[name="a"].size': OUT_OF_RANGE}}}
  - {propose: cli, edit: true, desired: {pools: [{name: b, size: 11}]}, expect: {outcome: REJECTED, says: ['pools[name="b"].max']}}
  - {propose: cli, edit: true, desired: {pools: [{name: a, max: 5, size: 5}]}, expect: {outcome: UPDATE}}
---
scenario: a value that was released stays although a bound moved it in the same patch
policy:
  kind: example.Thing
  fields: {size: {range: {min: next.min, max: next.max}}}
steps:
  - propose: a
    desired: {min: 1, max: 10, size: 2}
  - outside: {size: 7}
  - propose: a
    desired: {min: 1, max: 5}
    expect: {patch: {max: 5, size: 5}}
  - propose: a
    expect: {patch: null}
---
scenario: a released value is not restored because a bound moved it in the same patch
policy:
  kind: example.Thing
  fields: {size: {range: {min: next.min, max: next.max}}}
  rules: [{path: size, onDrop: restore}]
target: {min: 1, max: 10, size: 1}
steps:
  - propose: a
    desired: {max: 10, size: 2}
  - outside: {size: 7}
  - propose: a
    desired: {max: 5}
    write: unconfirmed
    expect: {patch: {max: 5, size: 5}}
  - propose: a
    expect: {patch: null}
---
scenario: all or nothing rejects when a field that another manager claims would only be adjusted
policy:
  kind: example.Thing
  fields: {size: {range: {min: next.min, max: next.max}}}
target: {min: 1, max: 10, size: 7}
steps:
  - propose: b
    desired: {size: 7}
  - propose: a
    desired: {max: 5, size: 3}
    allOrNothing: true
    expect: {outcome: REJECTED}
