scenario: an adjustment travels with its cause, and a held group does not stop the next
policy:
  kind: k
  updateGroups: [{name: version, path: version}, {name: bounds, path: max}]
  fields: {size: {range: {max: next.max}}}
target: {version: 1, max: 9, size: 8, name: a}
steps:
  - {hold: alice, paths: [version], for: 1h}
  - propose: op
    desired: {version: 2, max: 5, name: b}
    expect: {updateGroup: bounds, patch: {max: 5, size: 5}, reasons: {name: PENDING, version: HELD}, requeueAfter: 5s}
  - propose: op
    expect: {updateGroup: "", patch: {name: b}}
---
scenario: another manager's write in flight makes a group wait
policy: {kind: k, updateGroups: [{name: version, path: version}]}
target: {version: 1, name: a}
steps:
  - {propose: one, desired: {name: b}, write: accepted}
  - propose: two
    desired: {version: 2}
    expect: {outcome: WAIT, says: the fields in no update group is still in flight}
---
scenario: a value waits for the bound that makes room for it
policy:
  kind: k
  updateGroups: [{name: size, path: size}, {name: bounds, path: max}]
  fields: {size: {range: {max: next.max}}}
target: {max: 5, size: 5}
steps:
  - propose: op
    desired: {max: 9, size: 8}
    expect: {updateGroup: bounds, patch: {max: 9}}
  - propose: op
    expect: {updateGroup: size, patch: {size: 8}}
---
scenario: changes that are valid only together are not sent apart
policy:
  kind: k
  updateGroups: [{name: low, path: low}]
  fields: {low: {range: {min: next.high, max: next.high, live: reject}}}
target: {low: 1, high: 1}
steps:
  - propose: op
    desired: {low: 2, high: 2}
    expect: {outcome: BLOCKED, says: valid only together}
