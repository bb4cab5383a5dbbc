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
---
scenario: restore goes back to what the resend replaced
policy: {kind: k, rules: [{path: level, onDrop: restore}]}
target: {level: info}
steps:
  - {propose: debugger, desired: {level: trace}, write: lost}
  - outside: {level: warn}
  - {propose: debugger, expect: {patch: {level: trace}}}
  - {propose: debugger, desired: {}, expect: {patch: {level: warn}}}
---
scenario: a read from before the first try is stale after the resend too
policy: {kind: k, readLag: 1m}
target: {size: 1}
steps:
  - {propose: sizer, desired: {size: 9}, write: lost}
  - outside: {size: 2}
  - {propose: sizer, write: lost}
  - outside: {size: 3}
  - {propose: sizer}
  - {propose: sizer, seen: {size: 1}, expect: {outcome: WAIT}}
  - {propose: sizer, seen: {size: 2}, expect: {outcome: WAIT}}
  - {propose: sizer, seen: {size: 3}, expect: {outcome: WAIT}}
  - {propose: sizer, seen: {size: 4}, expect: {outcome: UPDATE}}
---
scenario: a drop waits for as long as a read may miss the resend
policy: {kind: k, readLag: 1m}
target: {}
steps:
  - {propose: a, desired: {debug: true}, write: lost}
  - wait: 1h
  - {propose: a, write: unconfirmed}
  - {propose: a, desired: {}, seen: {debug: null}, expect: {outcome: WAIT, requeueAfter: 1m}}
  - {propose: a, expect: {patch: {debug: null}}}
---
scenario: an accepted value that never showed is sent again under onChange
policy: {kind: k, rules: [{path: size, mode: onChange}]}
steps:
  - {propose: operator, desired: {size: 30}}
  - {propose: operator, desired: {size: 40}, write: accepted}
  - wait: 16m
  - {propose: operator, expect: {patch: {size: 40}, warnings: []}}
---
scenario: an accepted value that was overtaken is sent again under enforce
steps:
  - {propose: operator, desired: {size: 30}}
  - {propose: operator, desired: {size: 40}, write: accepted}
  - outside: {size: 60}
  - wait: 16m
  - {propose: operator, expect: {patch: {size: 40}, warnings: []}}
---
scenario: a new value is sent after an accepted one was overtaken
policy: {kind: k, rules: [{path: size, mode: onChange}]}
steps:
  - {propose: operator, desired: {size: 30}}
  - {propose: operator, desired: {size: 40}, write: accepted}
  - outside: {size: 60}
  - wait: 16m
  - {propose: operator, desired: {size: 50}, expect: {patch: {size: 50}}}
