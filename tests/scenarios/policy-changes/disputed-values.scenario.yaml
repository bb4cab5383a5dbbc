scenario: making a keyed list atomic does not delete another manager's item
policy: {kind: example.Firewall, fields: {rules: {keys: [name]}}}
target: {}
steps:
  - {propose: admin, desired: {rules: [{name: ssh, port: 22}]}}
  - {propose: shop, desired: {rules: [{name: web, port: 443}]}}
  - policy: {kind: example.Firewall}
  - {propose: admin, expect: {patch: null}}
---
scenario: holders of joined values block each other until they agree
policy: {kind: k, fields: {rules: {keys: [name]}}}
target: {}
steps:
  - {propose: admin, desired: {rules: [{name: ssh}]}}
  - {propose: shop, desired: {rules: [{name: web}]}}
  - policy: {kind: k}
  - {propose: admin, expect: {outcome: BLOCKED, reasons: {rules: OWNED_BY_OTHER}}}
  - {propose: shop, expect: {outcome: BLOCKED, reasons: {rules: OWNED_BY_OTHER}}}
  - {propose: admin, desired: {rules: [{name: ssh}, {name: web}, {name: dns}]}, expect: {outcome: BLOCKED}}
  - propose: shop
    desired: {rules: [{name: ssh}, {name: web}, {name: dns}]}
    expect: {patch: {rules: [{name: ssh}, {name: web}, {name: dns}]}}
  - {propose: admin, expect: {outcome: NO_CHANGE, owners: {rules: admin}}}
  - {propose: admin, desired: {rules: []}, expect: {outcome: BLOCKED}}
  - {propose: shop, desired: {rules: [{name: web}]}, expect: {patch: {rules: [{name: web}]}}}
---
scenario: a force ends a dispute once it lands
policy: {kind: k}
target: {}
steps:
  - {propose: admin, desired: {limits: {cpu: 1}}}
  - {propose: shop, desired: {limits: {memory: 2}}}
  - policy: {kind: k, fields: {limits: {atomic: true}}}
  - {propose: shop, force: true, write: failed}
  - {propose: shop, expect: {outcome: BLOCKED}}
  - {propose: admin, expect: {outcome: BLOCKED}}
  - {propose: shop, force: true, expect: {reasons: {limits: TAKEN}, target: {limits: {memory: 2}}}}
  - {propose: admin, expect: {outcome: BLOCKED, owners: {limits: shop}}}
  - {propose: shop, desired: {limits: {memory: 3}}, expect: {patch: {limits: {memory: 3}}}}
---
scenario: making a keyed list positional does not overwrite another manager's item
policy: {kind: k, fields: {rules: {keys: [name]}}}
target: {}
steps:
  - {propose: admin, desired: {rules: [{name: ssh, port: 22}]}}
  - {propose: shop, desired: {rules: [{name: web, port: 443, tls: true}]}}
  - policy: {kind: k, fields: {rules: {list: positional}}}
  - {propose: shop, expect: {outcome: BLOCKED, patch: null}}
  - {propose: admin, expect: {patch: null}}
---
scenario: precedence on one field of a disputed item does not end the dispute
policy: {kind: k, fields: {rules: {keys: [name]}}}
target: {}
steps:
  - {propose: admin, desired: {rules: [{name: ssh, port: 22}]}}
  - {propose: shop, desired: {rules: [{name: web, port: 443}]}}
  - policy: {kind: k, fields: {rules: {list: positional}}, rules: [{path: "rules[*].port", precedence: [shop]}]}
  - {propose: shop, expect: {outcome: BLOCKED, patch: null}}
