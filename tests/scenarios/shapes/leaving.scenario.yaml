scenario: a hold on any part blocks a deletion, and others wait while it is in flight
steps:
  - {propose: op, desired: {a: 1}}
  - {hold: alice, paths: [b], for: 1h}
  - propose: op
    delete: true
    expect: {outcome: BLOCKED, done: false, requeueAfter: 1h}
  - lift: alice
  - propose: op
    delete: true
    write: accepted
    expect: {outcome: DELETE, patch: null, done: false}
  - propose: other
    desired: {b: 1}
    expect: {outcome: WAIT, says: deletion of the resource by op}
  - replace: null
  - propose: op
    delete: true
    expect: {outcome: NO_CHANGE, done: true}
---
scenario: a deletion that was lost is taken back by the next declaration
steps:
  - {propose: op, desired: {a: 1}}
  - {propose: op, delete: true, write: lost, expect: {outcome: DELETE}}
  - {propose: op, desired: {a: 2}, expect: {patch: {a: 2}}}
  - {propose: other, desired: {b: 1}}
  - propose: op
    delete: true
    expect: {outcome: UPDATE, patch: {a: null}}
---
scenario: a finalizer waits while a read may miss the creation
policy: {kind: k, readLag: 30s}
steps:
  - {propose: op, desired: {a: 1}, write: unconfirmed}
  - {propose: op, delete: true, seen: null, expect: {outcome: WAIT, done: false}}
  - {propose: op, delete: true, expect: {outcome: DELETE}}
---
scenario: a manager that has released its fields deletes nothing
steps:
  - {propose: op, desired: {a: 1}}
  - release: op
  - {propose: op, delete: true, expect: {outcome: NO_CHANGE, done: true, target: {a: 1}}}
---
scenario: a manager that only updates claims nothing of a missing resource
steps:
  - propose: addon
    desired: {a: 1}
    updateOnly: true
    expect: {outcome: BLOCKED, reasons: {a: MISSING}}
  - {propose: op, desired: {a: 2}, expect: {patch: {a: 2}}}
---
scenario: a manager whose fields could not go deletes the resource once the others have left
policy: {kind: k, rules: [{path: a, mode: immutable, onDrop: remove}]}
steps:
  - {propose: op, desired: {a: 1}}
  - {propose: other, desired: {b: 1}}
  - {propose: op, delete: true, expect: {outcome: BLOCKED, done: false}}
  - {propose: other, leave: true}
  - {propose: op, delete: true, expect: {outcome: DELETE}}
