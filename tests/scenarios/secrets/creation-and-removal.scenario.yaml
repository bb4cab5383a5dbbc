scenario: a deleted resource waits for the manager that knows its secret
policy:
  kind: core.Secret
  fields:
    data: {sensitive: true}
steps:
  - propose: vault
    desired: {data: {password: first-example-password}}
  - replace: null
  - propose: helm
    desired: {type: Opaque, data: {password: second-example-password}}
    expect: {patch: null, owners: {data.password: vault}, hides: [first-example-password, second-example-password]}
  - propose: vault
    expect: {outcome: CREATE, patch: {data: {password: first-example-password}}}
  - propose: helm
    expect: {patch: {type: Opaque}, reasons: {data.password: OWNED_BY_OTHER}}
---
scenario: a write-only value is sent again when another manager recreates the resource without it
policy:
  kind: example.Thing
  fields: {password: {writeOnly: true}}
steps:
  - propose: app
    desired: {password: one}
    stored: {password: null}
    uid: u1
  - propose: infra
    desired: {n: 1}
  - replace: null
  - propose: infra
    expect: {outcome: CREATE}
  - propose: app
    uid: u2
    expect: {patch: {password: one}}
---
scenario: an immutable write-only value is adopted, since nothing can show that it differs
policy:
  kind: example.Thing
  fields: {password: {writeOnly: true}}
  rules: [{path: password, mode: immutable}]
target: {engine: postgres}
steps:
  - {propose: app, desired: {password: first-secret}, expect: {outcome: NO_CHANGE, warnings: [DISREGARDED]}}
  - {propose: app, expect: {outcome: NO_CHANGE, warnings: []}}
  - {propose: app, change: {password: second-secret}, expect: {outcome: BLOCKED, reasons: {password: NEEDS_REPLACEMENT}}}
---
scenario: another manager's lost creation does not make a secret go out twice
policy:
  kind: example.Database
  fields:
    password: {writeOnly: true}
steps:
  - propose: slow
    desired: {size: 1}
    write: lost
  - propose: quick
    desired: {password: hunter2}
    stored: {password: "***"}
    expect: {outcome: CREATE}
  - propose: quick
    expect: {outcome: NO_CHANGE}
---
scenario: a dropped secret is not removed from a resource that was created without it
policy:
  kind: example.Database
  fields:
    password: {writeOnly: true}
steps:
  - propose: operator
    desired: {size: 1, password: hunter2}
    stored: {password: null}
  - replace: null
  - propose: operator
    desired: {size: 1}
    expect: {outcome: CREATE, patch: {size: 1}}
  - propose: operator
    expect: {patch: null}
---
scenario: dropping a write-only value leaves the one that someone else has since written
policy:
  kind: example.Thing
  fields: {password: {writeOnly: true}}
steps:
  - propose: app
    desired: {password: one, n: 1}
    stored: {password: "***"}
  - propose: cli
    edit: true
    force: true
    desired: {password: two}
    stored: {password: "***"}
  - propose: app
    desired: {n: 1}
    expect: {patch: null, reasons: {password: RELEASED}}
---
scenario: an emptied parent stays while it hides a password that is kept
policy:
  kind: example.Thing
  fields: {auth.password: {writeOnly: true}}
  rules: [{path: auth.password, onDrop: keep}]
steps:
  - propose: app
    desired: {n: 1, auth: {user: u, password: pw}}
    stored: {auth.password: null}
  - propose: app
    desired: {n: 1}
    expect: {patch: {auth: {user: null}}}
---
scenario: a value dropped from a write-only object that live does not show is removed
policy:
  kind: example.Thing
  fields: {auth: {writeOnly: true}}
steps:
  - propose: app
    desired: {auth: {u: a, p: b}, n: 1}
    stored: {auth: null}
  - propose: app
    expect: {patch: null}
  - propose: app
    change: {auth.p: null}
    expect: {outcome: UPDATE}
---
scenario: an edit removes a write-only value that live does not show
policy:
  kind: example.Thing
  fields: {password: {writeOnly: true}}
steps:
  - propose: app
    desired: {password: one, n: 1}
    stored: {password: null}
  - release: app
  - propose: cli
    edit: true
    remove: [password]
    expect: {outcome: UPDATE, reasons: {password: CHANGED}}
---
scenario: a hidden write-only member is removed when the other is written
policy:
  kind: example.Thing
  fields: {p: {oneOf: [a, b]}, p.a: {writeOnly: true}}
  rules: [{path: p, mode: onChange}]
steps:
  - propose: m
    desired: {p: {a: pw}}
    stored: {p.a: null}
  - propose: m
    desired: {p: {b: ref}}
    expect: {patch: {p: {a: null, b: ref}}}
---
scenario: an accepted removal of a write-only value that then fails is sent again
policy:
  kind: example.Thing
  fields: {password: {writeOnly: true}}
steps:
  - propose: app
    desired: {password: one, n: 1}
    stored: {password: "***"}
  - propose: app
    desired: {n: 1}
    write: accepted
  - confirm: app
    result: failed
  - propose: app
    expect: {reasons: {password: DROPPED}}
---
scenario: a write-only value that must be absent is removed although live does not show it
policy:
  kind: example.Thing
  fields: {password: {writeOnly: true}}
steps:
  - propose: app
    desired: {password: one, n: 1}
    stored: {password: null}
  - policy: {kind: example.Thing, fields: {password: {writeOnly: true}}, rules: [{path: password, mode: absent}]}
  - propose: app
    expect: {outcome: UPDATE}
---
scenario: a secret in an accepted creation is not sent again when the resource appears
policy: {kind: k, fields: {password: {writeOnly: true}}}
steps:
  - {propose: a, desired: {size: 1, password: first-value}, write: accepted}
  - replace: {size: 1}
  - {propose: a, expect: {outcome: NO_CHANGE}}
---
scenario: making sure that an object exists does not lose the hidden value in it
policy: {kind: k, fields: {auth.password: {writeOnly: true}}}
target: {}
steps:
  - {propose: a, desired: {auth: {password: first-value}}, stored: {auth: null}}
  - {propose: b, desired: {auth: {}}, stored: {auth: {}}}
  - {propose: a, expect: {outcome: NO_CHANGE}}
---
scenario: a new resource does not make another manager's unchanged value a change
policy: {kind: k, rules: [{path: size, mode: onChange}]}
steps:
  - {propose: a, desired: {size: 1}}
  - replace: null
  - {propose: b, desired: {size: 5}}
  - {propose: a, expect: {reasons: {size: DRIFT_KEPT}}}
---
scenario: a secret that a new resource never got is not removed from it
policy: {kind: k, fields: {password: {writeOnly: true}}}
steps:
  - {propose: a, desired: {size: 1, password: first-value}, stored: {password: null}}
  - policy: {kind: k, fields: {password: {writeOnly: true}}, rules: [{path: password, mode: absent}]}
  - replace: null
  - {propose: a, expect: {patch: {size: 1}}}
  - {propose: a, expect: {outcome: NO_CHANGE}}
