scenario: a null in someone else's item is carried along
policy: {kind: x, fields: {rel: {keys: [name]}}}
target: {rel: [{name: theirs, values: {cpu: null}}, {name: mine, v: 1}], other: {cpu: null}}
steps:
  - propose: g
    desired: {rel: [{name: mine, v: 2}]}
    expect: {patch: {rel: [{name: theirs, values: {cpu: null}}, {name: mine, v: 2}]}, document: {rel: [{name: theirs, values: {cpu: null}}, {name: mine, v: 2}], other: {cpu: null}}}
---
scenario: numbers that differ beyond 64 bits are not in sync
target: {quota: 100000000000000000000}
steps:
  - {propose: operator, desired: {quota: 100000000000000000001}, expect: {outcome: UPDATE}}
---
scenario: long numbers in someone else's item are carried along digit for digit
policy: {kind: x, fields: {accounts: {keys: [id]}}}
target: {accounts: [{id: 340282366920938463463374607431768211455, limit: 12345678901234567.89}]}
steps:
  - propose: billing
    desired: {accounts: [{id: 340282366920938463463374607431768211454, limit: 1}]}
    expect:
      patch:
        accounts:
          - {id: 340282366920938463463374607431768211455, limit: 12345678901234567.89}
          - {id: 340282366920938463463374607431768211454, limit: 1}
---
scenario: a long number in another spelling is in sync
target: {quota: 1.00000000000000000001e20}
steps:
  - {propose: operator, desired: {quota: 100000000000000000001}, expect: {outcome: NO_CHANGE}}
---
scenario: a long number that a field follows or is clamped to keeps its digits
policy:
  kind: x
  fields:
    copy: {follows: "next.?limits[0].max"}
    size: {range: {max: next.max, requested: clamp}}
target: {copy: 1, size: 1, max: 12345678901234567.89}
steps:
  - propose: operator
    desired: {limits: [{max: 98765432109876543.21}], size: 1e30}
    expect: {patch: {limits: [{max: 98765432109876543.21}], copy: 98765432109876543.21, size: 12345678901234567.89}}
---
scenario: an expression that cannot tell two long numbers apart does not guess
policy: {kind: x, fields: {copy: {follows: "next.on ? next.a : next.b"}}}
target: {copy: 1, on: true, a: 100000000000000000001, b: 100000000000000000002}
steps:
  - {propose: operator, desired: {copy: 2}, expect: {patch: null, reasons: {copy: POLICY_ERROR}}}
---
scenario: an object stays while it has someone else's null in it
target: {limits: {memory: null}}
steps:
  - {propose: operator, desired: {limits: {cpu: 1}}}
  - {propose: operator, desired: {}, expect: {patch: {limits: {cpu: null}}, document: {limits: {memory: null}}}}
---
scenario: a carried null is missing to an expression
policy:
  kind: x
  fields: {pools: {keys: [name]}}
  rules: [{path: "pools[*].size", when: "has(item.autoscaling) || has(next.frozen)", mode: never}]
target: {frozen: null, pools: [{name: a, size: 1, autoscaling: null}]}
steps:
  - propose: operator
    desired: {pools: [{name: a, size: 2}]}
    expect: {patch: {pools: [{name: a, size: 2, autoscaling: null}]}}
