scenario: a string that is now read keeps its claim, and makes no field count as changed
policy: {kind: k, rules: [{path: conf.b, mode: onChange}]}
steps:
  - {propose: op, desired: {conf: '{"a":1,"b":1}'}}
  - outside: {conf: '{"a":1,"b":2,"theirs":3}'}
  - policy: {kind: k, fields: {conf: {text: json}}, rules: [{path: conf.b, mode: onChange}]}
  - propose: other
    desired: {conf: '{"a":2}'}
    expect: {reasons: {conf.a: OWNED_BY_OTHER}}
  - propose: op
    expect: {outcome: NO_CHANGE, reasons: {conf.b: DRIFT_KEPT}}
  - propose: op
    desired: {conf: '{"b":1}'}
    expect: {reasons: {conf.a: RELEASED}}
---
scenario: a string that is no longer read is in dispute between those who had parts of it
policy: {kind: k, fields: {conf: {text: json}}}
steps:
  - {propose: one, desired: {conf: '{"a":1}'}}
  - {propose: two, desired: {conf: '{"b":1}'}}
  - policy: {kind: k}
  - propose: one
    expect: {outcome: BLOCKED, reasons: {conf: OWNED_BY_OTHER}}
---
scenario: items keep their claims under keys by expression, and back
policy: {kind: k, fields: {route: {list: positional}}}
steps:
  - {propose: op, desired: {route: [{to: {host: a}, weight: 1}, {to: {host: b}, weight: 1}]}}
  - policy: {kind: k, fields: {route: {keys: {host: value.to.host}}}}
  - propose: other
    desired: {route: [{to: {host: b}, weight: 2}]}
    expect: {reasons: {'route[host="b"].weight': OWNED_BY_OTHER}}
  - release: other
  - policy: {kind: k, fields: {route: {list: positional}}}
  - propose: op
    desired: {route: [{to: {host: a}, weight: 1}]}
    expect: {patch: {route: [{to: {host: a}, weight: 1}]}}
---
scenario: a field under an alias that comes or goes is not dropped
policy: {kind: k}
target: {new: {a: 1}}
steps:
  - {propose: op, desired: {old: {a: 1}}, stored: {old: null}}
  - policy: {kind: k, fields: {old: {aliasOf: new}}}
  - {propose: op, expect: {outcome: NO_CHANGE, owners: {new.a: op}}}
  - policy: {kind: k}
  - {propose: op, expect: {target: {new.a: 1}}}
---
scenario: members that become caseless are one field, and are not dropped when that ends
policy: {kind: k}
steps:
  - {propose: op, desired: {tags: {Team: a}}, stored: {tags: {team: a}}}
  - policy: {kind: k, fields: {tags: {members: caseless}}}
  - {propose: op, expect: {outcome: NO_CHANGE, owners: {tags.team: op}}}
  - policy: {kind: k}
  - {propose: op, expect: {target: {tags.team: a}}}
---
scenario: a null that becomes a value is no change by its manager
policy: {kind: k, format: jsonPatch, rules: [{path: ttl, mode: onChange}]}
target: {ttl: 5}
steps:
  - {propose: op, desired: {ttl: null, a: 1}}
  - policy: {kind: k, format: jsonPatch, fields: {ttl: {nullable: true}}, rules: [{path: ttl, mode: onChange}]}
  - {propose: op, expect: {outcome: NO_CHANGE, reasons: {ttl: DRIFT_KEPT}}}
