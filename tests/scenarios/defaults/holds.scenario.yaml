scenario: a field that a proposal was held from does not pass the gate with the rest of that patch
policy: {kind: apps.Deployment, extends: builtin/apps.Deployment}
target: {metadata: {resourceVersion: "7"}, spec: {replicas: 9, minReadySeconds: 1}}
steps:
  - {hold: alice, paths: [spec.replicas], for: 1h, because: outage}
  - {propose: ci, desired: {spec: {replicas: 2, minReadySeconds: 5}}, write: lost, expect: {reasons: {spec.replicas: HELD}}}
  - {admit: helm, user: bob, change: {spec.replicas: 2, spec.minReadySeconds: 5}, expect: {refused: true}}
---
scenario: a month-old patch of another manager does not void a hold
policy: {kind: eks.Nodegroup, extends: builtin/eks.Nodegroup}
target: {scalingConfig: {minSize: 1, maxSize: 10, desiredSize: 8}, labels: {team: a}}
steps:
  - {propose: labeller, desired: {labels: {team: b}}, write: lost}
  - {wait: 30d}
  - {hold: alice, paths: [scalingConfig.desiredSize], for: 1h, because: outage}
  - {admit: terraform, user: bob, change: {labels.team: b, scalingConfig.desiredSize: 2}, expect: {refused: true}}
---
scenario: a patch that failed does not void a rule
policy: {kind: pool, rules: [{path: size, owner: scaler, restrain: "*"}]}
target: {size: 9, image: one}
steps:
  - {propose: operator, desired: {image: two}, write: failed}
  - {admit: helm, change: {image: two, size: 2}, expect: {target: {size: 9, image: two}}}
---
scenario: a holder's own patch passes the gate, whichever user sends it
policy: {kind: pool, versionField: v}
target: {size: 9, v: 1}
steps:
  - {hold: operator, paths: [size], for: 1h}
  - {propose: operator, desired: {size: 2}, write: lost}
  - {admit: operator, user: "system:serviceaccount:shop:operator", change: {size: 2}, expect: {refused: false}}
---
scenario: a patch does not pass a hold that was taken after it
policy: {kind: pool, versionField: v}
target: {size: 9, v: 1}
steps:
  - {propose: operator, desired: {size: 2}, write: lost}
  - {hold: alice, paths: [size], for: 1h}
  - {admit: operator, user: account, change: {size: 2}, expect: {refused: true}}
---
scenario: a holder's patch frees none of its other fields, and nothing once it has expired
policy: {kind: pool}
target: {size: 9, image: one}
steps:
  - {hold: operator, for: 2h}
  - {propose: operator, desired: {size: 2}, write: lost}
  - {admit: helm, user: bob, change: {size: 2, image: two}, expect: {refused: true}}
  - {wait: 15m}
  - {admit: operator, user: account, change: {size: 2}, expect: {refused: true}}
  - {propose: operator, write: lost}
  - {admit: operator, user: account, change: {size: 2}, expect: {refused: false}}
---
scenario: an open patch does not void a rule on another field
policy: {kind: pool, rules: [{path: size, owner: scaler, restrain: "*"}]}
target: {size: 9, image: one}
steps:
  - {propose: operator, desired: {image: two}, write: lost}
  - {admit: helm, change: {image: two, size: 2}, expect: {target: {size: 9, image: two}}}
---
scenario: without versions, a patch counts only while the value that it replaces is there
policy: {kind: pool}
target: {size: 9}
steps:
  - {hold: operator, for: 1h}
  - {propose: operator, desired: {size: 2}, write: lost}
  - {outside: {size: 12}}
  - {admit: helm, user: bob, change: {size: 2}, expect: {refused: true}}
