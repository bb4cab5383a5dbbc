scenario: sensitive values and undeclared fields stay out of the record
policy:
  kind: core.Secret
  fields:
    stringData: {sensitive: true}
steps:
  - propose: operator
    desired: {stringData: {password: example-password}}
  - outside: {stringData.password: tampered-password, metadata.labels.note: undeclared-value}
  - propose: operator
    expect:
      patch: {stringData: {password: example-password}}
      reasons: {stringData.password: DRIFT_REVERTED}
      hides: [example-password, tampered-password, undeclared-value]
---
scenario: a sensitive value in a list is carried along and defended without being shown
policy:
  kind: core.Container
  fields:
    env: {keys: [name]}
    env[*].value: {sensitive: true}
steps:
  - propose: vault
    desired: {env: [{name: TOKEN, value: first-example-token}]}
  - propose: helm
    desired: {env: [{name: TOKEN, value: second-example-token}, {name: DSN, value: example-dsn}]}
    expect:
      patch: {env: [{name: TOKEN, value: first-example-token}, {name: DSN, value: example-dsn}]}
      reasons: {'env[name="TOKEN"].value': OWNED_BY_OTHER}
      hides: [first-example-token, second-example-token, example-dsn]
  - propose: helm
    desired: {}
    expect:
      patch: {env: [{name: TOKEN, value: first-example-token}]}
      reasons: {'env[name="DSN"]': DROPPED}
      hides: [first-example-token, second-example-token, example-dsn]
---
scenario: one sensitive member hides the whole of an atomic object
policy:
  kind: kafka.Connector
  fields:
    auth: {atomic: true}
    auth.password: {sensitive: true}
steps:
  - propose: strimzi
    desired: {auth: {user: example-user, password: example-password}}
  - outside: {auth.password: tampered-password}
  - propose: strimzi
    expect:
      patch: {auth: {user: example-user, password: example-password}}
      reasons: {auth: DRIFT_REVERTED}
      hides: [example-user, example-password, tampered-password]
---
scenario: an override of a sensitive field is applied and kept out of the record
policy:
  kind: alerting.Receiver
  fields:
    routingKey: {sensitive: true}
  overrides:
    routingKey: {annotation: alerts.example.com/routing-key, type: string, path: routingKey}
steps:
  - propose: operator
    desired: {routingKey: default-example-key}
    annotations: {alerts.example.com/routing-key: team-example-key}
    expect: {patch: {routingKey: team-example-key}, hides: [default-example-key, team-example-key]}
  - propose: operator
    annotations: {}
    expect: {patch: {routingKey: default-example-key}, hides: [default-example-key, team-example-key]}
---
scenario: one sensitive member hides a whole atomic object through a conflict and a fight
policy: {kind: k, fight: {after: 1}, fields: {conn: {atomic: true}, conn.token: {sensitive: true}}}
steps:
  - {propose: a, desired: {conn: {host: example-host, token: example-one}}}
  - outside: {conn.token: example-two}
  - {propose: b, desired: {conn: {token: example-three}}, expect: {outcome: BLOCKED, hides: [example-host, example-one, example-two, example-three]}}
  - {propose: a, expect: {warnings: [FIGHT], hides: [example-host, example-one, example-two, example-three]}}
---
scenario: an override that a secret follows is hidden
policy:
  kind: example.Thing
  fields: {pw: {sensitive: true, follows: overrides.pw}}
  overrides: {pw: {annotation: db/pw, type: string}}
target: {n: 1, pw: x}
steps:
  - propose: a
    desired: {n: 2}
    annotations: {db/pw: hunter2}
    expect: {hides: [hunter2]}
---
scenario: a field that follows a secret is one
policy: {kind: k, fields: {token: {sensitive: true}, copy: {follows: next.token}}}
target: {token: first-value, copy: first-value}
steps:
  - {propose: a, desired: {token: second-value}, expect: {target: {copy: second-value}, hides: [first-value, second-value]}}
