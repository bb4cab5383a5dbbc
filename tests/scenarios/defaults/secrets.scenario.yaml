scenario: a watched annotation that overrides a secret is not stored
policy:
  kind: database
  fields: {password: {sensitive: true}}
  overrides: {password: {annotation: example.com/password, type: string, path: password}}
target: {metadata: {annotations: {}}}
steps:
  - {observe: kubectl, change: {'metadata.annotations["example.com/password"]': made-up-1}, expect: {hides: [made-up-1]}}
---
scenario: environment values and arguments are hidden, and the image is not
policy: {kind: apps.Deployment, extends: builtin/apps.Deployment}
target: {spec: {template: {spec: {containers: [{name: web, image: "web:1", args: [--token=made-up-1], env: [{name: DB, value: made-up-2}]}]}}}}
steps:
  - observe: kubectl
    change:
      spec.template.spec.containers[0].args: [--token=made-up-1, --verbose]
      spec.template.spec.containers[0].env[0].value: made-up-3
    expect: {hides: [made-up-1, made-up-2, made-up-3]}
  - propose: deploy
    desired: {spec: {template: {spec: {containers: [{name: web, image: "web:2", env: [{name: DB, value: made-up-4}]}]}}}}
    expect: {says: "web:2", hides: [made-up-3, made-up-4], target: {"spec.template.spec.containers[0].env[0].value": made-up-4}}
---
scenario: a ConfigMap's file is hidden
policy: {kind: core.ConfigMap, extends: builtin/core.ConfigMap}
target: {data: {app.ini: "level=info\npassword=made-up-1"}}
steps:
  - {observe: helm, change: {'data["app.ini"]': "level=debug\npassword=made-up-1"}, expect: {hides: [made-up-1], recorded: ['data["app.ini"]']}}
---
scenario: a misspelt member of a Secret is sensitive too
policy: {kind: core.Secret, extends: builtin/core.Secret}
steps:
  - propose: ci
    desired: {apiVersion: v1, kind: Secret, metadata: {name: db}, stringdata: {password: made-up-1}}
    write: failed
    expect: {hides: [made-up-1]}
---
scenario: stringData that is indented too far is sensitive, and the name and labels are not
policy: {kind: core.Secret, extends: builtin/core.Secret}
steps:
  - propose: ci
    desired: {metadata: {name: db, stringData: {a: made-up-1}, labels: {team: shop, stringData: {b: made-up-2}}}}
    write: failed
    expect: {hides: [made-up-1, made-up-2], says: ['"db"', '"shop"']}
---
scenario: the gate neither stores nor quotes an annotation that overrides a secret
policy:
  kind: database
  fields: {password: {sensitive: true}}
  overrides: {password: {annotation: example.com/password, type: string, path: password}}
  rules: [{path: metadata, mode: initial, restrain: "*"}]
target: {metadata: {annotations: {example.com/password: made-up-1}}}
steps:
  - {admit: helm, change: {'metadata.annotations["example.com/password"]': made-up-2}, expect: {says: stays, hides: [made-up-1, made-up-2]}}
---
scenario: where the target queues a secret is secret too
policy:
  kind: database
  fields:
    password: {sensitive: true, pending: live.?queued.?password}
    users: {keys: [name]}
    "users[*].key": {sensitive: true, pending: item.?nextKey}
target: {users: [{name: a}]}
steps:
  - {observe: console, change: {queued.password: made-up-1, "users[0].nextKey": made-up-2}, expect: {hides: [made-up-1, made-up-2]}}
