scenario: each changed field is recorded, but no respelling, secret or field that the target sets
policy:
  kind: k
  versionField: etag
  fields: {cpu: {compare: quantity}, tty: {missingMeans: false}, token: {sensitive: true}, ports: {keys: [port]}}
  rules: [{path: status, mode: never}]
target: {etag: 1, cpu: 1, token: first-example, ports: [{port: 80, name: a}, {port: 81}], status: {ready: 0}}
steps:
  - observe: helm
    change: {etag: 2, cpu: 1000m, tty: false, status.ready: 1, ports: [{port: 81}, {port: 80, name: a}]}
    expect: {recorded: []}
  - observe: helm
    change: {etag: 3, token: second-example, labels: {a: b}, ports: [{port: 80, name: b}, {port: 82, name: c}]}
    expect:
      recorded: [token, labels.a, "ports[port=80].name", "ports[port=81]", "ports[port=82]"]
      hides: [first-example, second-example]
  - {observe: helm, change: {etag: 3, cpu: 2}, expect: {recorded: []}}
---
scenario: a new order of an ordered list is a change, and so is a field in a string
policy: {kind: k, fields: {env: {keys: [name], ordered: true}, conf: {text: json}}}
target: {env: [{name: a}, {name: b}], conf: '{"a":1,"b":1}'}
steps:
  - observe: helm
    change: {env: [{name: b}, {name: a}], conf: '{"b": 1, "a": 2}'}
    expect: {recorded: [env, conf.a]}
---
scenario: an observed value is nobody's, so it does not keep a manager from dropping its own
steps:
  - {propose: op, desired: {a: 1, b: 1}}
  - {observe: helm, change: {a: 2}, expect: {recorded: [a]}}
  - {observe: helm, change: {a: 1, c: 1}}
  - {propose: op, desired: {b: 1}, expect: {patch: {a: null}}}
---
scenario: what a proposal has shown, or a manager has written, is not recorded again
policy: {kind: k, versionField: etag, rules: [{path: a, mode: onChange}]}
target: {etag: 1, a: 1, b: 1}
steps:
  - {propose: op, desired: {a: 1, b: 1}}
  - {propose: op, seen: {etag: 3, a: 3}}
  # No read has shown this value of a.
  - {observe: helm, change: {etag: 2, a: 2, c: 1}, expect: {recorded: [a, c]}}
  - {observe: helm, change: {etag: 3, a: 3}, expect: {recorded: []}}
  - {propose: op, change: {b: null}, stored: {etag: 4}}
  - replace: {etag: 3, a: 3, b: 1, c: 1}
  - {observe: op, change: {etag: 4, b: null}, expect: {recorded: []}}
---
scenario: an observation shows that a write has landed, so what comes after is drift
policy: {kind: k, rules: [{path: a, mode: onChange}]}
steps:
  - {propose: op, desired: {a: 1}}
  - {propose: op, desired: {a: 2}, write: lost}
  - {observe: op, change: {a: 2}, expect: {recorded: []}}
  - {observe: alice, change: {a: 1}, expect: {recorded: [a]}}
  - {propose: op, expect: {outcome: NO_CHANGE, reasons: {a: DRIFT_KEPT}}}
---
scenario: a deletion ends the claims of its own uid only, and holds stay
target: {a: 1, b: 1}
steps:
  - {propose: op, desired: {a: 1}, uid: second}
  - {hold: alice, paths: [b], for: 1h}
  - {observe: null, delete: true, uid: first}
  - replace: {a: 1, b: 1}
  - {propose: other, desired: {a: 2}, uid: second, expect: {reasons: {a: OWNED_BY_OTHER}}}
  - {observe: null, delete: true}
  - replace: {a: 1, b: 1}
  - {propose: other, desired: {a: 2, b: 2}, uid: third, expect: {patch: {a: 2}, reasons: {b: HELD}}}
---
scenario: a value that was observed in the clear is hidden once it is a secret
target: {token: first-example}
steps:
  - {observe: helm, change: {token: second-example}}
  - policy: {kind: example, fields: {token: {sensitive: true}}}
  - {observe: helm, change: {token: third-example}, expect: {recorded: [token], hides: third-example}}
