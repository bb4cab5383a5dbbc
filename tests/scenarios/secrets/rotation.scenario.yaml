scenario: a masked secret is sent once for each rotation
source: https://github.com/Hostzero-GmbH/keycloak-operator/issues/143
policy:
  kind: keycloak.IdentityProvider
  fields:
    config.clientSecret: {writeOnly: true}
steps:
  - propose: keycloak-operator
    desired: {config: {clientId: portal, clientSecret: first-example-secret}}
    stored: {config.clientSecret: "**********"}
    expect:
      outcome: CREATE
      patch: {config: {clientId: portal, clientSecret: first-example-secret}}
      hides: [first-example-secret]
  - propose: keycloak-operator
    expect: {outcome: NO_CHANGE}
  - propose: keycloak-operator
    change: {config.clientSecret: second-example-secret}
    stored: {config.clientSecret: "**********"}
    expect:
      outcome: UPDATE
      patch: {config: {clientSecret: second-example-secret}}
      reasons: {config.clientSecret: CHANGED}
      hides: [first-example-secret, second-example-secret]
  - propose: keycloak-operator
    expect: {outcome: NO_CHANGE, hides: [first-example-secret, second-example-secret]}
---
scenario: an accepted secret is not sent again, although live never shows it
policy:
  kind: rds.DBInstance
  fields:
    password: {writeOnly: true}
target: {engine: postgres}
steps:
  - propose: operator
    desired: {password: example-password}
    write: accepted
    expect: {patch: {password: example-password}}
  - propose: operator
    expect: {outcome: NO_CHANGE}
  - wait: 1h
  - propose: operator
    expect: {outcome: NO_CHANGE, hides: [example-password]}
---
scenario: an adopted password is not reset, and a rotation is sent until it is confirmed
policy:
  kind: rds.DBInstance
  fields:
    password: {writeOnly: true}
  rules:
    - {path: password, mode: onChange}
target: {engine: postgres, password: "****"}
steps:
  - propose: operator
    desired: {password: first-example-password}
    expect: {outcome: NO_CHANGE, hides: [first-example-password]}
  # The mask cannot show whether this one landed.
  - propose: operator
    change: {password: second-example-password}
    write: unconfirmed
    stored: {password: "****"}
    expect: {patch: {password: second-example-password}}
  - propose: operator
    stored: {password: "****"}
    expect: {patch: {password: second-example-password}, reasons: {password: CHANGED}}
  - propose: operator
    expect: {outcome: NO_CHANGE, hides: [first-example-password, second-example-password]}
---
scenario: a masked secret is adopted, left out of the document and rotated through a lost write
policy: {kind: k, fields: {pw: {writeOnly: true}}, rules: [{path: pw, mode: onChange}]}
target: {pw: "***", size: 1}
steps:
  - {propose: a, desired: {pw: example-one, size: 2}, expect: {patch: {size: 2}, document: {size: 2}}}
  - {propose: a, change: {pw: example-two}, write: lost, expect: {patch: {pw: example-two}}}
  - {propose: a, stored: {pw: "***"}, expect: {patch: {pw: example-two}}}
  - {propose: a, change: {size: 3}, expect: {patch: {size: 3}, document: {size: 3, pw: example-two}, hides: [example-one, example-two]}}
  - {propose: b, desired: {tag: t}, expect: {document: {size: 3, tag: t}}}
---
scenario: a secret rotated during a hold is sent after it, and its list waits meanwhile
policy: {kind: k, fields: {users: {keys: [name]}, 'users[*].pw': {writeOnly: true}}}
steps:
  - {propose: a, desired: {users: [{name: u, pw: example-one, role: r}]}, stored: {'users[0].pw': "***"}}
  - {hold: oncall, paths: ['users[name="u"].pw'], for: 1h}
  - {propose: a, desired: {users: [{name: u, pw: example-two, role: w}]}, expect: {outcome: BLOCKED, reasons: {'users[name="u"].pw': HELD, 'users[name="u"].role': POLICY_ERROR}}}
  - wait: 1h
  - {propose: a, stored: {'users[0].pw': "***"}, expect: {patch: {users: [{name: u, pw: example-two, role: w}]}, hides: [example-one, example-two]}}
---
scenario: a masked secret is sent again after an unconfirmed rotation is taken back
policy: {kind: k, fields: {pw: {writeOnly: true}}}
steps:
  - {propose: a, desired: {n: 1, pw: example-one}, stored: {pw: "***"}}
  - {propose: a, change: {pw: example-two}, write: unconfirmed, stored: {pw: "***"}}
  - {propose: a, change: {pw: example-one}, stored: {pw: "***"}, expect: {patch: {pw: example-one}}}
  - replace: null
  - {propose: a, expect: {patch: {n: 1, pw: example-one}}}
---
scenario: taking back a write-only value by force sends it
policy:
  kind: example.Thing
  fields: {password: {writeOnly: true}}
steps:
  - propose: app
    desired: {password: one}
    stored: {password: "***"}
  - propose: vault
    force: true
    desired: {password: two}
    stored: {password: "***"}
  - propose: app
    force: true
    expect: {patch: {password: one}, reasons: {password: TAKEN}}
---
scenario: a changed value in a hidden write-only whole object is sent
policy:
  kind: example.Thing
  fields: {auth: {writeOnly: true, whole: true}}
steps:
  - propose: app
    desired: {auth: {u: a, p: b}, n: 1}
    stored: {auth: null}
  - propose: app
    expect: {patch: null}
  - propose: app
    change: {auth.p: c}
    expect: {outcome: UPDATE}
---
scenario: a read that lacks a write-only value is not stale, so a new one is sent within the read lag
policy:
  kind: rds.Instance
  readLag: 1m
  fields: {password: {writeOnly: true}}
target: {name: db}
steps:
  - propose: m
    desired: {name: db}
  - propose: m
    desired: {name: db, password: first}
    expect: {patch: {password: first}}
  - replace: {name: db}
  - propose: m
    desired: {name: db, password: second}
    expect: {outcome: UPDATE, patch: {password: second}}
