scenario: a new variable lands before the one that refers to it
source: https://github.com/kubernetes/kubernetes/issues/47248
policy:
  kind: core.Container
  fields:
    env: {keys: [name], ordered: true}
steps:
  - propose: kubectl
    desired: {env: [{name: DSN, value: "postgres://$(HOST)"}]}
    expect: {outcome: CREATE}
  - propose: kubectl
    desired: {env: [{name: HOST, value: db}, {name: DSN, value: "postgres://$(HOST)"}]}
    expect:
      outcome: UPDATE
      patch: {env: [{name: HOST, value: db}, {name: DSN, value: "postgres://$(HOST)"}]}
      reasons: {'env[name="HOST"]': CREATED}
  - propose: kubectl
    expect: {outcome: NO_CHANGE}
  # The same items in another order are a real difference here.
  - outside: {env: [{name: DSN, value: "postgres://$(HOST)"}, {name: HOST, value: db}]}
  - propose: kubectl
    expect:
      outcome: UPDATE
      patch: {env: [{name: HOST, value: db}, {name: DSN, value: "postgres://$(HOST)"}]}
---
scenario: the order of a list is claimed like any other field
policy:
  kind: core.Container
  fields:
    env: {keys: [name], ordered: true}
steps:
  - propose: platform
    desired: {env: [{name: HOST}, {name: DSN}]}
  - propose: team
    desired: {env: [{name: DSN}, {name: HOST}]}
    expect: {outcome: BLOCKED, reasons: {env: OWNED_BY_OTHER}, owners: {env: platform}}
  # With one item in common there is nothing to disagree on.
  - propose: team
    desired: {env: [{name: DSN}, {name: PORT}]}
    expect: {patch: {env: [{name: HOST}, {name: DSN}, {name: PORT}]}}
  - propose: platform
    expect: {outcome: NO_CHANGE}
---
scenario: an ordered list minds only the order of the manager's own items
policy:
  kind: core.Pod
  fields:
    initContainers: {keys: [name], ordered: true}
steps:
  - propose: helm
    desired: {initContainers: [{name: fetch}, {name: migrate}]}
  - outside: {initContainers: [{name: mesh}, {name: fetch}, {name: vault}, {name: migrate}]}
  - propose: helm
    expect: {outcome: NO_CHANGE}
  - outside: {initContainers: [{name: migrate, image: "tools:2"}, {name: fetch}]}
  - propose: helm
    expect:
      patch: {initContainers: [{name: fetch}, {name: migrate, image: "tools:2"}]}
      reasons: {initContainers: DRIFT_REVERTED}
  - propose: helm
    desired: {initContainers: [{name: migrate}, {name: fetch}]}
    expect:
      patch: {initContainers: [{name: migrate, image: "tools:2"}, {name: fetch}]}
      reasons: {initContainers: CHANGED}
---
scenario: orders of a set conflict only on shared items, and precedence settles them
policy:
  kind: k
  fields: {chain: {list: set, ordered: true}}
  rules: [{path: chain, precedence: [security, app]}]
steps:
  - {propose: app, desired: {chain: [gzip, auth]}}
  - {propose: obs, desired: {chain: [auth, log]}, expect: {patch: {chain: [gzip, auth, log]}}}
  - {propose: security, desired: {chain: [auth, gzip]}, expect: {outcome: UPDATE, reasons: {chain: TAKEN}, target: {'chain[0]': auth}}}
  - {propose: app, expect: {outcome: BLOCKED, reasons: {chain: OWNED_BY_OTHER}}}
  - {propose: obs, expect: {outcome: NO_CHANGE}}
  - {propose: security, expect: {outcome: NO_CHANGE}}
---
scenario: three orders that agree in pairs but form a cycle block the last
policy:
  kind: example.Thing
  fields: {steps: {list: set, ordered: true}}
steps:
  - {propose: first, desired: {steps: [a, b]}}
  - {propose: second, desired: {steps: [b, c]}}
  - {propose: third, desired: {steps: [c, a]}, expect: {outcome: BLOCKED, reasons: {steps: OWNED_BY_OTHER}}}
---
scenario: a new item goes to its declared place although the order has drifted under onChange
policy:
  kind: example.Thing
  fields: {l: {keys: [k], ordered: true}}
  rules: [{path: l, mode: onChange}]
steps:
  - propose: m
    desired: {l: [{k: a}, {k: b}, {k: deny}]}
  - outside: {l: [{k: b}, {k: a}, {k: deny}]}
  - propose: m
    desired: {l: [{k: a}, {k: b}, {k: c}, {k: deny}]}
    expect: {patch: {l: [{k: b}, {k: a}, {k: c}, {k: deny}]}}
---
scenario: a manager that extends its order against the order of another loses its claim
policy:
  kind: example.Thing
  fields: {l: {keys: [k], ordered: true}}
steps:
  - propose: m
    desired: {l: [{k: a}, {k: b}]}
  - propose: n
    desired: {l: [{k: c}, {k: d}]}
  - propose: m
    desired: {l: [{k: d}, {k: c}, {k: a}, {k: b}]}
    expect: {patch: null}
  - outside: {l: [{k: a}, {k: b}, {k: d}, {k: c}]}
  - propose: n
    expect: {outcome: UPDATE}
---
scenario: a changed order is sent after the target rewrote an earlier one
policy:
  kind: example.Thing
  fields: {l: {keys: [k], ordered: true}}
steps:
  - propose: m
    desired: {l: [{k: b}, {k: a}]}
    stored: {l: [{k: a}, {k: b}]}
  - outside: {l: [{k: a}, {k: b}, {k: c}]}
  - propose: m
    desired: {l: [{k: c}, {k: b}, {k: a}]}
    expect: {outcome: UPDATE}
---
scenario: newly declaring an item before another is a change of order
policy: {kind: example.Proxy, fields: {filters: {list: set, ordered: true}}, rules: [{path: filters, mode: onChange}]}
target: {filters: [route, auth]}
steps:
  - {propose: operator, desired: {filters: [route]}}
  - {propose: operator, desired: {filters: [auth, route]}, expect: {patch: {filters: [auth, route]}}}
---
scenario: a new order takes along the items that another manager's order ties to its own
policy: {kind: k, fields: {steps: {list: set, ordered: true}}}
target: {steps: [build, test, fetch]}
steps:
  - {propose: a, desired: {steps: [build, test]}}
  - {propose: b, desired: {steps: [fetch, build]}, expect: {patch: {steps: [fetch, build, test]}}}
---
scenario: orders that form a cycle need force
policy: {kind: k, fields: {steps: {list: set, ordered: true}}}
target: {steps: [x, y, z]}
steps:
  - {propose: a, desired: {steps: [x, y]}}
  - {propose: b, desired: {steps: [y, z]}}
  - {propose: c, desired: {steps: [z, x]}, expect: {outcome: BLOCKED}}
  - {propose: c, force: true, expect: {patch: {steps: [z, y, x]}}}
