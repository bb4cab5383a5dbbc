scenario: a write that lands after a second replica reported failure is still the manager's to remove
policy: {kind: example.Balancer, fields: {backends: {keys: [group]}}}
target: {name: edge}
steps:
  - {propose: operator, desired: {backends: [{group: a, rate: 40}]}, write: accepted}
  - {confirm: operator, result: failed}
  - outside: {backends: [{group: a, rate: 40}]}
  - {propose: operator, desired: {}, expect: {target: {backends: null}}}
---
scenario: a replica's success counts after its twin's failure
policy: {kind: k, rules: [{path: size, mode: onChange}]}
steps:
  - {propose: operator, desired: {size: 1}}
  - {propose: operator, desired: {size: 2}, write: failed}
  - {confirm: operator, result: applied}
  - outside: {size: 7}
  - {propose: operator, expect: {patch: null, reasons: {size: DRIFT_KEPT}}}
---
scenario: one field that has a failed write's value by chance is not the manager's to remove
target: {}
steps:
  - {propose: operator, desired: {public: true, size: 2}, write: failed}
  - outside: {public: true}
  - {propose: operator, desired: {}, expect: {patch: null}}
---
scenario: a failed write is not awaited for ever
target: {}
steps:
  - {propose: operator, desired: {public: true}, write: failed}
  - wait: 15m
  - {propose: labeller, desired: {team: shop}}
  - outside: {public: true}
  - {propose: operator, desired: {}, expect: {patch: null}}
