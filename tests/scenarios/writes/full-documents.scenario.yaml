scenario: the full document does not bring back an item that was just removed
policy: {kind: example.Firewall, readLag: 1m, fields: {rules: {keys: [name]}}}
target: {}
steps:
  - {propose: access, desired: {rules: [{name: ssh, port: 22}]}}
  - {propose: access, desired: {rules: [{name: ssh, port: 2222}]}}
  - {propose: access, desired: {rules: []}}
  - {propose: labeller, desired: {team: shop}, expect: {document: {rules: [], team: shop}}}
---
scenario: the full document waits while another manager's secret is being replaced
policy: {kind: k, fields: {token: {sensitive: true}}}
target: {token: old-value}
steps:
  - {propose: rotator, desired: {token: new-value}, write: accepted}
  - {propose: labeller, desired: {team: shop}, expect: {outcome: WAIT, document: null, says: [token], requeueAfter: 15m}}
  - outside: {token: new-value}
  - {propose: labeller, expect: {document: {token: new-value, team: shop}}}
---
scenario: a caller that sends patches does not wait for another manager's secret
policy: {kind: k, fields: {token: {sensitive: true}}}
target: {token: old-value}
steps:
  - {propose: rotator, desired: {token: new-value}, write: accepted}
  - {propose: labeller, desired: {team: shop}, expect: {patch: {team: shop}}}
---
scenario: the full document has the caller's own secret in flight
policy: {kind: k, fields: {token: {sensitive: true}}}
target: {token: old-value}
steps:
  - {propose: rotator, desired: {token: new-value}, write: accepted}
  - {propose: rotator, change: {team: shop}, expect: {document: {token: new-value, team: shop}}}
---
scenario: the full document waits for a secret even when the caller has nothing to send
policy: {kind: k, fields: {token: {sensitive: true}}}
target: {token: old-value, team: shop}
steps:
  - {propose: rotator, desired: {token: new-value}, write: accepted}
  - {propose: labeller, desired: {team: shop}, expect: {outcome: WAIT, document: null}}
---
scenario: the full document does not replay a write that someone has since overwritten
policy: {kind: k, readLag: 1m, rules: [{path: size, mode: onChange}]}
steps:
  - {propose: sizer, desired: {size: 1}}
  - wait: 1h
  - {propose: sizer, desired: {size: 2}}
  - outside: {size: 9}
  - {propose: labeller, desired: {team: shop}, expect: {document: {size: 9, team: shop}}}
  - {propose: labeller, desired: {team: web}, seen: {size: 1}, expect: {outcome: WAIT, document: null}}
---
scenario: the full document does not bring back an item that was deleted with a write in flight
policy: {kind: k, fields: {pools: {keys: [name]}}}
steps:
  - {propose: sizer, desired: {pools: [{name: web, size: 1}, {name: jobs, size: 1}]}}
  - {propose: sizer, change: {"pools[0].size": 2}, write: accepted}
  - outside: {"pools[0]": null}
  - {propose: labeller, desired: {team: shop}, expect: {document: {pools: [{name: jobs, size: 1}], team: shop}}}
---
scenario: the full document has new items in flight in the order in which they were sent
policy: {kind: k, fields: {steps: {keys: [name], ordered: true}}}
target: {steps: [{name: build}]}
steps:
  - {propose: ci, desired: {steps: [{name: fetch}, {name: build}, {name: test}]}, write: accepted}
  - propose: labeller
    desired: {team: shop}
    expect: {document: {steps: [{name: fetch}, {name: build}, {name: test}], team: shop}}
---
scenario: the full document waits for a read that misses an item's removal and return
policy: {kind: k, readLag: 1m, fields: {rules: {keys: [name]}}}
steps:
  - {propose: access, desired: {rules: [{name: ssh, port: 22}, {name: web}]}}
  - wait: 1h
  - {propose: access, desired: {rules: [{name: web}]}}
  - {propose: access, desired: {rules: [{name: web}, {name: ssh, port: 2222}]}}
  - propose: labeller
    desired: {team: shop}
    seen: {rules: [{name: ssh, port: 22}, {name: web}]}
    expect: {outcome: WAIT, document: null}
---
scenario: the full document waits for a write in flight whose list has since changed its keys
policy: {kind: k, fields: {ports: {keys: [port]}}}
steps:
  - {propose: operator, desired: {ports: [{port: 80, name: http}]}}
  - {propose: operator, change: {"ports[0].name": web}, write: accepted}
  - policy: {kind: k, fields: {ports: {keys: [name]}}}
  - {propose: labeller, desired: {team: shop}, expect: {outcome: WAIT, document: null, requeueAfter: 15m}}
  - outside: {"ports[0].name": web}
  - wait: 15m
  - {propose: labeller, expect: {document: {ports: [{port: 80, name: web}], team: shop}}}
---
scenario: the full document waits for a read that may be stale or may show an unconfirmed write
policy: {kind: k, readLag: 1m}
target: {}
steps:
  - {propose: a, desired: {debug: true}}
  - {propose: cleaner, edit: true, force: true, remove: [debug], desired: {}, write: lost}
  - {propose: labeller, desired: {team: shop}, seen: {debug: null}, expect: {outcome: WAIT, document: null}}
  - {propose: labeller, expect: {document: {debug: true, team: shop}}}
---
scenario: the full document waits for a read that may have an object from before its removal and return
policy: {kind: k, readLag: 1m}
target: {probe: {port: 80, path: /old}}
steps:
  - {propose: a, edit: true, desired: {}, remove: [probe]}
  - {propose: a, desired: {probe: {port: 81}}}
  - {propose: labeller, desired: {team: shop}, seen: {probe: {port: 80, path: /old}}, expect: {outcome: WAIT, document: null}}
  - {propose: labeller, expect: {document: {probe: {port: 81}, team: shop}}}
