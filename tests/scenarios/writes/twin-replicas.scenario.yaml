scenario: a write that lands after a second replica reported failure is still the manager's to remove
policy: {kind: example.Balancer, fields: {backends: {keys: [group]}}}
target: {name: edge}
steps:
  - {propose: operator, desired: {backends: [{group: a, rate: 40}]}, write: accepted}
  - {confirm: operator, result: failed}
  - outside: {backends: [{group: a, rate: 40}]}
  - {propose: operator, desired: {}, expect: {target: {backends: null}}}
