scenario: pruning spares what is held, declared by another or not enforced
policy:
  kind: k
  rules:
    - {path: labels.kept, mode: never}
    - {path: labels, prune: true}
target: {labels: {stray: a, held: b, theirs: c, kept: d}}
steps:
  - {propose: other, desired: {labels: {theirs: c}}, write: failed}
  - {hold: alice, paths: [labels.held], for: 1h}
  - propose: op
    desired: {labels: {}}
    expect: {patch: {labels: {stray: null}}, reasons: {labels.stray: PRUNED}}
---
scenario: pruning what keeps coming back is a fight
policy: {kind: k, fight: {after: 1}, rules: [{path: labels, prune: true}]}
target: {labels: {stray: a}}
steps:
  - {propose: op, desired: {labels: {own: a}}}
  - outside: {labels.stray: a}
  - propose: op
    expect: {warnings: FIGHT, says: pruned this field again}
---
scenario: what the target will not give up is pruned once
policy: {kind: k, rules: [{path: labels, prune: true}]}
target: {labels: {system: a}}
steps:
  - {propose: op, desired: {labels: {}}, stored: {labels.system: a}}
  - propose: op
    expect: {outcome: NO_CHANGE, warnings: NOT_APPLIED}
---
scenario: a manager that leaves prunes nothing
policy: {kind: k, rules: [{path: labels, prune: true}]}
steps:
  - {propose: op, desired: {labels: {own: a}}}
  - outside: {labels.stray: a}
  - propose: op
    leave: true
    expect: {patch: {labels: {own: null}}}
