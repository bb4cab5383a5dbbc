scenario: a fight is held off while the gate keeps the loser out, and goes on when it no longer does
name: shop/web
scope: prod
policy: {kind: k, fight: {after: 1}}
target: {size: 0}
steps:
  - {observe: flux, change: {size: 2}}
  - {observe: keda, change: {size: 5}}
  - {observe: flux, change: {size: 2}, expect: {fights: [size]}}
  - policy: {kind: k, for: {scope: prod, name: shop/web}, rules: [{path: size, owner: keda, restrain: flux}]}
  - {observe: keda, change: {size: 7}, expect: {fights: [size], heldOff: []}}
  - {admit: flux, reconciler: true, dryRun: true, change: {size: 2}, expect: {fights: [], heldOff: [size]}}
  - {wait: 30d, expect: {heldOff: [size]}}
  - {observe: flux, change: {size: 2}, expect: {fights: [size], heldOff: []}}
---
scenario: a fight that is held off is over once the loser wants what live has
policy: {kind: k, fight: {after: 1}}
steps:
  - {propose: op, desired: {size: 2}}
  - outside: {size: 5}
  - {propose: op, expect: {fights: [size]}}
  - policy: {kind: k, for: {name: example}, rules: [{path: size, mode: onChange}]}
  - outside: {size: 5}
  - {propose: op, expect: {outcome: NO_CHANGE, fights: [], heldOff: [size]}}
  - {wait: 1h}
  - {propose: op, change: {size: 5}, expect: {fights: [], heldOff: []}}
---
scenario: a fight that is held off does not start again when the loser gives up at once
policy: {kind: k, fight: {after: 1}}
target: {size: 0, image: one}
steps:
  - {observe: flux, change: {size: 2}}
  - {observe: keda, change: {size: 5}}
  - {observe: flux, change: {size: 2}, expect: {fights: [size]}}
  - policy: {kind: k, for: {name: example}, rules: [{path: size, owner: keda, restrain: flux}]}
  - {observe: keda, change: {size: 7}}
  - {admit: flux, reconciler: true, dryRun: true, change: {size: 2}, expect: {fights: [], heldOff: [size]}}
  - {admit: flux, reconciler: true, change: {image: two}, expect: {fights: [], heldOff: []}}
  - {observe: flux, change: {size: 2}, expect: {fights: [size]}}
---
scenario: an exact name comes before a longer prefix, that before a shorter, and all before the kind's policy
name: shop/web
policy: {kind: k, rules: [{path: [a, b, c, d], mode: initial}]}
steps:
  - policy: {kind: k, for: {name: shop/*}, rules: [{path: [a, b], mode: onChange}]}
  - policy: {kind: k, for: {name: shop/web}, rules: [{path: a, mode: enforce}]}
  - policy: {kind: k, for: {name: "*"}, rules: [{path: [a, b, c], mode: atMost}]}
  - {propose: op, desired: {a: 1, b: 1, c: 1, d: 1}}
  - policy: {kind: k, rules: [{path: [a, b, c, d], mode: initial}], readLag: 0s}
  - outside: {a: 2, b: 2, c: 0, d: 2}
  - {propose: op, expect: {reasons: {a: DRIFT_REVERTED, b: DRIFT_KEPT, c: SATISFIED, d: INITIAL_ONLY}}}
---
scenario: an exception undoes neither never, immutable nor sensitive, but a rule of the kind above them still does
policy:
  kind: k
  fields: {key: {sensitive: true}}
  rules: [{path: open, mode: onChange}, {path: id, mode: never}, {path: [zone, open], mode: immutable}]
target: {id: 1, zone: a, open: 1, key: old}
steps:
  - policy: {kind: k, for: {name: example}, rules: [{path: "**", mode: enforce}]}
  - propose: op
    desired: {id: 2, zone: b, open: 2, key: hunter2}
    expect: {patch: {open: 2, key: hunter2}, reasons: {id: NEVER_SENT, zone: NEEDS_REPLACEMENT}, hides: hunter2}
---
scenario: an exception frees nothing from a hold, and hides nothing from the history
target: {a: 1, b: 1}
steps:
  - policy: {kind: example, for: {name: example}, rules: [{path: "**", mode: never}]}
  - {hold: alice, paths: [a], for: 1h}
  - {admit: bob, change: {a: 2}, expect: {refused: true}}
  - {admit: bob, change: {b: 2}, expect: {recorded: [b]}}
---
scenario: only a rule that names finalizers keeps one, and no hold does
policy:
  kind: k
  extends: builtin/kubernetes.Metadata
  rules:
    - {path: 'metadata.finalizers[="backup"]', owner: backup, restrain: cleaner}
    - {path: metadata, mode: initial, restrain: cleaner}
target: {metadata: {finalizers: [backup, other]}}
steps:
  - {hold: alice, for: 1h}
  - {admit: cleaner, change: {metadata.finalizers: null}, expect: {refused: false, target: {metadata.finalizers: [backup]}}}
