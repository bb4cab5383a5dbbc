scenario: a stale read after a resend does not undo the write
policy:
  kind: example.Cluster
  readLag: 1m
  fields: {pools: {keys: [name]}}
  rules: [{path: "pools[*].size", mode: onChange}]
target: {pools: [{name: web, size: 3}]}
steps:
  - {propose: sizer, desired: {pools: [{name: web, size: 3}]}}
  - {propose: sizer, desired: {pools: [{name: web, size: 10}]}, write: lost}
  - outside: {"pools[0].size": 4}
  - {propose: sizer, expect: {target: {"pools[0].size": 10}}}
  - {propose: batch, desired: {pools: [{name: jobs}]}, seen: {"pools[0].size": 4}}
  - wait: 1h
  - {propose: sizer, expect: {target: {"pools[0].size": 10}}}
---
scenario: an accepted resize is not sent again after the autoscaler has moved on
policy: {kind: example.Cluster, rules: [{path: size, owner: autoscaler, others: onChange}]}
steps:
  - {propose: operator, desired: {size: 30}}
  - {propose: operator, desired: {size: 40}, write: accepted}
  - outside: {size: 40}
  - outside: {size: 60}
  - wait: 16m
  - {propose: operator, expect: {patch: null, warnings: [DISREGARDED]}}
