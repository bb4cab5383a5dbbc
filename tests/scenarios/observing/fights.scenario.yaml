scenario: two writers that keep setting a field back fight, until they have been quiet for a window
policy: {kind: k, fight: {after: 3}}
target: {a: 0}
steps:
  - {observe: one, change: {a: 1}}
  - {observe: two, change: {a: 2}}
  - {observe: one, change: {a: 1}}
  - {observe: two, change: {a: 2}, expect: {fights: []}}
  - {observe: one, change: {a: 1}, expect: {fights: [a]}}
  - {wait: 9m, expect: {fights: [a]}}
  - {wait: 1m, expect: {fights: []}}
  - {observe: two, change: {a: 2}, expect: {fights: []}}
---
scenario: one writer that goes up and down, an unknown one, or one with ever new values is in no fight
policy: {kind: k, fight: {after: 1}}
target: {a: 0, b: 0, c: 0}
steps:
  - {observe: one, change: {a: 1, b: 1, c: 1}}
  - {observe: one, change: {a: 2}}
  - {observe: null, change: {b: 2}}
  - {observe: two, change: {c: 2}}
  - {observe: one, change: {a: 1, b: 1, c: 1}}
  - {observe: one, change: {a: 2}}
  - {observe: null, change: {b: 2}}
  - {observe: two, change: {c: 3}}
  - {observe: one, change: {a: 1, b: 1, c: 1}, expect: {fights: []}}
---
scenario: managedFields names the writer of the value from before, and of one after a gap
policy: {kind: k, attribution: managedFields, fight: {after: 2}}
target: {a: 1, metadata: {managedFields: [{manager: one, fieldsV1: {"f:a": {}}}]}}
steps:
  - {observe: null, change: {a: 2, "metadata.managedFields[0].manager": two}, expect: {recorded: [a]}}
  - {observe: null, change: {a: 1, "metadata.managedFields[0].manager": one}, expect: {fights: []}}
  - {observe: null, change: {a: 2, "metadata.managedFields[0].manager": two}, expect: {fights: [a]}}
---
scenario: a manager's fight is listed too
policy: {kind: k, fight: {after: 1}}
steps:
  - {propose: op, desired: {a: 1}}
  - {observe: alice, change: {a: 2}}
  - {propose: op, expect: {fights: [a], says: against alice}}
