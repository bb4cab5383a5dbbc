scenario: an echoed mask is not sent and does not make the real secret look new
policy:
  kind: keycloak.Client
  fields:
    secret: {writeOnly: true}
steps:
  - propose: operator
    desired: {name: portal, secret: example-secret}
    stored: {secret: "****"}
  - propose: operator
    desired: {name: shop, secret: "****"}
    expect: {patch: {name: shop}}
  - propose: operator
    change: {secret: example-secret}
    expect: {outcome: NO_CHANGE}
---
scenario: a full document holds a write-only value for its owner and leaves it out for others
policy:
  kind: keycloak.Client
  fields:
    secret: {writeOnly: true}
target: {name: portal, secret: "****"}
steps:
  - propose: operator
    desired: {secret: example-secret}
    stored: {secret: "****"}
    expect: {patch: {secret: example-secret}}
  - propose: branding
    desired: {theme: dark}
    expect: {patch: {theme: dark}, document: {name: portal, theme: dark}}
  - propose: operator
    change: {name: shop}
    expect:
      patch: {name: shop}
      document: {name: shop, theme: dark, secret: example-secret}
      hides: [example-secret]
---
scenario: a mask that stands for an object is never copied into a patch
policy:
  kind: example.Thing
  fields: {auth: {writeOnly: true}}
steps:
  - propose: app
    desired: {auth: {u: a, p: b}, n: 1}
    stored: {auth: "***"}
  - propose: app
    expect: {patch: null}
  - propose: app
    change: {auth.p: c}
    stored: {auth: "***"}
    expect: {outcome: UPDATE}
  - propose: app
    expect: {patch: null}
  - propose: app
    change: {auth.p: null}
    expect: {patch: {auth: {p: null}}}
---
scenario: an adopted password stays out of the full document
policy:
  kind: example.Thing
  fields: {password: {writeOnly: true}}
  rules: [{path: password, mode: onChange}]
target: {password: "***", n: 1}
steps:
  - propose: app
    desired: {password: placeholder, n: 1}
    expect: {patch: null}
  - propose: app
    change: {n: 2}
    expect: {patch: {n: 2}, document: {n: 2}}
---
scenario: an echoed mask is not copied into an item that is put back
policy:
  kind: example.Thing
  fields: {users: {keys: [name]}, "users[*].password": {writeOnly: true}}
steps:
  - propose: app
    desired: {users: [{name: u, password: pw}]}
    stored: {"users[0].password": "***"}
  - propose: app
    change: {"users[0].password": "***"}
    expect: {patch: null}
  - outside: {users: []}
  - propose: app
    expect: {patch: null}
---
scenario: a plain change beside a hidden writeOnly member passes the format check
policy: {kind: x, fields: {stringData.*: {writeOnly: true}}}
steps:
  - propose: g
    desired: {stringData: {user: app}, n: 1}
    stored: {stringData: null}
  - propose: g
    change: {n: 2}
    expect: {patch: {n: 2}}
---
scenario: the caller's values take the place of a mask for their whole object
policy: {kind: k, fields: {auth: {writeOnly: true}}}
steps:
  - {propose: a, desired: {auth: {user: app, password: first-value}}, stored: {auth: "***"}}
  - {propose: a, change: {size: 1}, expect: {document: {auth: {user: app, password: first-value}, size: 1}}}
