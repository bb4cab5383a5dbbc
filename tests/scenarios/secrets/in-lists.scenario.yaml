scenario: a list is not rewritten without another manager's secret
policy:
  kind: db.Cluster
  fields:
    users: {keys: [name]}
    users[*].password: {writeOnly: true}
steps:
  - propose: shop
    desired: {users: [{name: shop, password: example-password}]}
    stored: {'users[name="shop"].password': "****"}
  - propose: reports
    desired: {maxConnections: 50, users: [{name: reports}]}
    expect:
      patch: {maxConnections: 50}
      reasons: {'users[name="reports"]': POLICY_ERROR}
      hides: [example-password]
---
scenario: a rewritten list carries the caller's own secret and never the mask
policy:
  kind: db.Cluster
  fields:
    users: {keys: [name]}
    users[*].password: {writeOnly: true}
steps:
  - propose: shop
    desired: {users: [{name: shop, role: reader, password: example-password}]}
    stored: {'users[name="shop"].password': "****"}
  - propose: shop
    change: {'users[name="shop"].role': writer}
    stored: {'users[name="shop"].password': "****"}
    expect:
      patch: {users: [{name: shop, role: writer, password: example-password}]}
      reasons: {'users[name="shop"].role': CHANGED, 'users[name="shop"].password': IN_SYNC}
      hides: [example-password]
  - propose: shop
    expect: {outcome: NO_CHANGE, warnings: []}
---
scenario: an item that needs another manager's secret waits for that manager
policy: {kind: k, fields: {users: {keys: [name]}, 'users[*].token': {sensitive: true}}}
steps:
  - {propose: vault, desired: {name: n, users: [{name: u, token: example-one}]}}
  - outside: {users: null}
  - {propose: app, desired: {size: 2, users: [{name: u, token: example-two, role: r}]}, expect: {patch: {size: 2}, hides: [example-one, example-two]}}
  - {propose: vault, expect: {patch: {users: [{name: u, token: example-one}]}}}
  - {propose: app, expect: {patch: {users: [{name: u, token: example-one, role: r}]}, hides: [example-one, example-two]}}
---
scenario: a list is not rewritten with an old password while another manager holds the new one
policy:
  kind: example.Thing
  fields: {users: {keys: [name]}, "users[*].password": {writeOnly: true}}
steps:
  - propose: app
    desired: {users: [{name: u, password: old-pw, role: r}]}
    stored: {"users[0].password": "***"}
  - hold: oncall
    paths: ["users[name=\"u\"].password"]
    for: 1h
    because: rotation
  - propose: oncall
    edit: true
    desired: {users: [{name: u, password: new-pw}]}
    stored: {"users[0].password": "***"}
  - propose: app
    change: {"users[0].role": admin}
    expect: {patch: null}
---
scenario: a list is not rewritten with an old password once another manager has taken it
policy:
  kind: example.Thing
  fields: {users: {keys: [name]}, "users[*].password": {writeOnly: true}}
steps:
  - propose: app
    desired: {users: [{name: u, password: old-pw, role: r}]}
    stored: {"users[0].password": "***"}
  - propose: vault
    force: true
    desired: {users: [{name: u, password: new-pw}]}
    stored: {"users[0].password": "***"}
  - propose: app
    change: {"users[0].role": admin}
    expect: {patch: null}
---
scenario: a disregarded change to an initial password never travels with its list
policy:
  kind: example.Thing
  fields: {users: {keys: [name]}, "users[*].password": {writeOnly: true}}
  rules: [{path: "users[*].password", mode: initial}]
steps:
  - propose: app
    desired: {users: [{name: u, password: first, role: r}]}
    stored: {"users[0].password": "***"}
  - propose: app
    change: {"users[0].password": second}
    expect: {patch: null}
  - propose: app
    change: {"users[0].role": admin}
    expect: {patch: null}
---
scenario: a list is not rewritten without a hidden password that an edit set
policy:
  kind: example.Thing
  fields: {users: {keys: [name]}, "users[*].password": {writeOnly: true}}
target: {users: [{name: u, role: r}]}
steps:
  - propose: app
    desired: {users: [{name: u, role: r}]}
  - propose: cli
    edit: true
    desired: {users: [{name: u, password: pw}]}
    stored: {"users[0].password": null}
  - propose: app
    change: {"users[0].role": admin}
    expect: {patch: null}
---
scenario: a list is not rewritten without a hidden password that was dropped and kept
policy:
  kind: example.Thing
  fields: {users: {keys: [name]}, "users[*].password": {writeOnly: true}}
  rules: [{path: "users[*].password", onDrop: keep}]
steps:
  - propose: app
    desired: {users: [{name: u, password: pw, role: r}]}
    stored: {"users[0].password": null}
  - propose: app
    change: {"users[0].password": null}
    expect: {patch: null}
  - propose: app
    change: {"users[0].role": admin}
    expect: {patch: null}
---
scenario: a list is not rewritten without a hidden password that is being adopted
policy:
  kind: example.Thing
  fields: {users: {keys: [name]}, "users[*].password": {writeOnly: true}}
  rules: [{path: "users[*].password", mode: onChange}]
target: {users: [{name: u, role: r}]}
steps:
  - propose: app
    desired: {users: [{name: u, role: admin, password: pw}]}
    expect: {patch: null}
---
scenario: a changed item of a hidden write-only list is sent with the others
policy:
  kind: example.Thing
  fields: {ks: {writeOnly: true, list: positional}}
steps:
  - propose: app
    desired: {ks: [a, b], n: 1}
    stored: {ks: null}
  - propose: app
    expect: {patch: null}
  - propose: app
    change: {"ks[1]": c}
    expect: {patch: {ks: [a, c]}}
