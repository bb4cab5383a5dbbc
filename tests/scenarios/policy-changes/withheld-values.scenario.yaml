scenario: going from never to onChange is no change by the manager (law 8)
policy: {kind: example.Pool, rules: [{path: replicas, mode: never}]}
target: {replicas: 40}
steps:
  - {propose: deployer, desired: {replicas: 1}}
  - policy: {kind: example.Pool, rules: [{path: replicas, mode: onChange}]}
  - {propose: deployer, expect: {patch: null}}
