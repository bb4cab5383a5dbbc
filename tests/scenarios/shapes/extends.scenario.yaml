scenario: a rule is added to a shipped policy, whose list keys stay
policy:
  kind: apps.Deployment
  extends: builtin/apps.Deployment
  rules: [{path: spec.replicas, owner: scaler}]
target: {spec: {replicas: 7, template: {spec: {containers: [{name: web, image: "w:1"}, {name: proxy}]}}}}
steps:
  - propose: ci
    desired: {spec: {replicas: 1, template: {spec: {containers: [{name: web, image: "w:2"}]}}}}
    expect: {patch: {spec: {template: {spec: {containers: [{name: web, image: "w:2"}, {name: proxy}]}}}}}
---
scenario: a policy cannot undo the secrecy of its base
policy: {kind: core.Secret, extends: builtin/core.Secret, fields: {data: {sensitive: false}, data.a: {sensitive: false}}}
steps:
  - propose: ci
    desired: {data: {a: Zmlyc3Q=}}
    expect: {outcome: CREATE, hides: Zmlyc3Q=}
---
scenario: a policy uses its base's definitions, and replaces one for the base's rules too
policy:
  kind: mine
  extends: builtin/atlas.Cluster
  define: {diskGrows: "true"}
  rules: [{path: note, when: size(shards(live)) == 0, mode: initial}]
target: {diskSizeGB: 50, note: old}
steps:
  - {propose: op, desired: {diskSizeGB: 10, note: new}, expect: {patch: null}}
