scenario: going from never to onChange is no change by the manager (law 8)
policy: {kind: example.Pool, rules: [{path: replicas, mode: never}]}
target: {replicas: 40}
steps:
  - {propose: deployer, desired: {replicas: 1}}
  - policy: {kind: example.Pool, rules: [{path: replicas, mode: onChange}]}
  - {propose: deployer, expect: {patch: null}}
---
scenario: ending follows is no change by the manager
policy: {kind: k, fields: {max: {follows: next.min}}, rules: [{path: max, mode: onChange}]}
target: {min: 5, max: 5}
steps:
  - {propose: deployer, desired: {max: 1}}
  - policy: {kind: k, rules: [{path: max, mode: onChange}]}
  - {propose: deployer, expect: {patch: null, reasons: {max: DRIFT_KEPT}}}
  - {propose: deployer, expect: {patch: null}}
  - {propose: deployer, desired: {max: 8}, expect: {patch: {max: 8}}}
---
scenario: a value that changes along with the end of never is sent
policy: {kind: k, rules: [{path: replicas, mode: never}]}
target: {replicas: 40}
steps:
  - {propose: deployer, desired: {replicas: 1}}
  - policy: {kind: k, rules: [{path: replicas, mode: onChange}]}
  - {propose: deployer, desired: {replicas: 2}, expect: {patch: {replicas: 2}}}
---
scenario: a condition that ends never is a change, even after an unrelated revision
policy: {kind: k, rules: [{path: replicas, mode: never, when: next.auto}, {path: replicas, mode: onChange}]}
target: {replicas: 40, auto: true}
steps:
  - {propose: deployer, desired: {replicas: 1}}
  - policy:
      kind: k
      rules: [{path: image, mode: initial}, {path: replicas, mode: never, when: next.auto}, {path: replicas, mode: onChange}]
  - outside: {auto: false}
  - {propose: deployer, expect: {patch: {replicas: 1}}}
