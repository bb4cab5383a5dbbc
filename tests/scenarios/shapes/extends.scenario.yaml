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
