scenario: a read that is older than a patch does not land it
policy: {kind: flags, versionField: v, rules: [{path: debug, mode: onChange}]}
target: {debug: true, x: 1, v: 2}
steps:
  - {propose: op, desired: {debug: true}}
  - {propose: op, desired: {debug: false}, stored: {v: 3}}
  - {propose: op, desired: {debug: true}, write: failed}
  - {propose: other, desired: {x: 1}, seen: {debug: true, v: 2}}
  - {propose: op, expect: {patch: {debug: true, v: 3}}}
---
# The scaler went from 1 to 5 to 8, and the reports come late. `replace` only rewinds the simulated target, so that they can be worded.
scenario: a late observation does not land a patch
policy: {kind: pool, rules: [{path: size, mode: onChange}]}
target: {size: 1}
steps:
  - {propose: operator, desired: {size: 1}}
  - {outside: {size: 8}}
  - {propose: operator, desired: {size: 5}, write: lost}
  - {replace: {size: 1}}
  - {observe: scaler, change: {size: 5}}
  - {observe: scaler, change: {size: 8}}
  - {propose: operator, expect: {patch: {size: 5}}}
---
scenario: a lost confirmation does not reset the autoscaler a week later
policy: {kind: pool, rules: [{path: size, owner: scaler, others: onChange}]}
target: {size: 2}
steps:
  - {propose: infra, desired: {size: 2}}
  - {propose: infra, desired: {size: 3}, write: unconfirmed}
  - {outside: {size: 40}}
  - {wait: 7d}
  - {propose: infra, expect: {target: {size: 40}, warnings: [DISREGARDED]}}
---
scenario: a change that is known to have failed is still sent a week later
policy: {kind: pool, rules: [{path: size, owner: scaler, others: onChange}]}
target: {size: 2}
steps:
  - {propose: infra, desired: {size: 2}}
  - {propose: infra, desired: {size: 3}, write: failed}
  - {outside: {size: 40}}
  - {wait: 7d}
  - {propose: infra, expect: {target: {size: 3}}}
---
scenario: a read that is older than one already seen has to be made again
policy: {kind: pool, versionField: v}
target: {size: 1, v: 1}
steps:
  - {propose: op, desired: {size: 2}, stored: {v: 2}}
  - {propose: op, seen: {size: 1, v: 1}, expect: {outcome: WAIT, requeueAfter: 1s}}
  - {observe: kubectl, change: {note: a, v: 5}}
  - {propose: op, change: {size: 3}, seen: {v: 4}, expect: {outcome: WAIT}}
  - {propose: op, expect: {target: {size: 3}}}
---
scenario: versions may start again in a resource that is made anew, or after an hour
policy: {kind: pool, versionField: v}
target: {size: 1, v: 40}
steps:
  - {propose: op, desired: {size: 1}}
  - {replace: null}
  - {propose: op, write: unconfirmed, stored: {v: 9}}
  - {propose: op, change: {size: 2}, expect: {target: {size: 2}}}
  - {replace: {size: 7, v: 1}}
  - {wait: 1h}
  - {propose: op, expect: {target: {size: 2}}}
---
scenario: an observation lands a patch if its writer is the patch's manager
policy: {kind: pool, rules: [{path: size, mode: onChange}]}
target: {size: 1}
steps:
  - {propose: operator, desired: {size: 1}}
  - {propose: operator, desired: {size: 5}, write: lost}
  - {observe: operator, change: {size: 5}, expect: {recorded: []}}
  - {observe: scaler, change: {size: 8}}
  - {propose: operator, expect: {patch: null, warnings: []}}
---
scenario: a manager that keeps trying is not taken to have been overtaken
policy: {kind: pool, rules: [{path: size, owner: scaler, others: onChange}]}
target: {size: 2}
steps:
  - {propose: infra, desired: {size: 2}}
  - {propose: infra, desired: {size: 3}, write: lost}
  - {wait: 10m}
  - {propose: infra, write: lost}
  - {wait: 10m}
  - {outside: {size: 40}}
  - {propose: infra, expect: {target: {size: 3}}}
