scenario: a field that becomes sensitive does not count as changed, and its later values are hidden
policy:
  kind: github.Webhook
  rules:
    - {path: token, mode: onChange}
steps:
  - propose: terraform
    desired: {token: first-example-token}
  - policy:
      kind: github.Webhook
      fields:
        token: {sensitive: true}
      rules:
        - {path: token, mode: onChange}
  - outside: {token: second-example-token}
  - propose: terraform
    expect: {outcome: NO_CHANGE, reasons: {token: DRIFT_KEPT}, hides: [second-example-token]}
  - propose: terraform
    change: {token: third-example-token}
    expect: {patch: {token: third-example-token}, hides: [second-example-token, third-example-token]}
---
scenario: a claim rests while a rule names an owner, and counts again when the rule goes
policy: {kind: apps.Deployment}
steps:
  - propose: argocd
    desired: {spec: {replicas: 2}}
  - policy:
      kind: apps.Deployment
      rules:
        - {path: spec.replicas, owner: keda}
  - propose: keda
    desired: {spec: {replicas: 9}}
    expect: {patch: {spec: {replicas: 9}}, reasons: {spec.replicas: CHANGED}}
  - propose: argocd
    expect: {outcome: NO_CHANGE, reasons: {spec.replicas: INITIAL_ONLY}, owners: {spec.replicas: keda}, warnings: []}
  - policy: {kind: apps.Deployment}
  - propose: argocd
    expect: {patch: {spec: {replicas: 2}}, reasons: {spec.replicas: DRIFT_REVERTED}}
  - propose: keda
    expect: {outcome: BLOCKED, reasons: {spec.replicas: OWNED_BY_OTHER}, owners: {spec.replicas: argocd}}
---
scenario: a rewritten value is still dropped, and stays rewritten when it becomes sensitive
policy: {kind: k}
target: {name: n}
steps:
  - {propose: a, desired: {cpu: 0.3, key: example-one}, stored: {cpu: 0.5, key: EXAMPLE-ONE}}
  - policy: {kind: k, fields: {key: {sensitive: true}}}
  - {propose: a, expect: {outcome: NO_CHANGE, reasons: {cpu: REWRITTEN, key: REWRITTEN}}}
  - {propose: a, desired: {}, expect: {patch: {cpu: null, key: null}}}
---
scenario: removing a comparison makes no onChange field count as changed
policy: {kind: k, fields: {m: {compare: quantity}}, rules: [{path: m, mode: onChange}]}
steps:
  - {propose: a, desired: {m: 1Gi}}
  - outside: {m: 4Gi}
  - {propose: a, desired: {m: 1024Mi}, expect: {outcome: NO_CHANGE}}
  - policy: {kind: k, rules: [{path: m, mode: onChange}]}
  - {propose: a, expect: {outcome: NO_CHANGE}}
---
scenario: a field that becomes the version field is not dropped
policy: {kind: k}
steps:
  - {propose: a, desired: {rev: 1, x: 1}}
  - policy: {kind: k, versionField: rev}
  - {propose: a, expect: {outcome: NO_CHANGE}}
---
scenario: an object that becomes whole keeps its writes in flight
policy: {kind: k}
target: {}
steps:
  - {propose: a, desired: {limits: {cpu: 2}}, write: accepted}
  - policy: {kind: k, fields: {limits: {whole: true}}}
  - {propose: labeller, desired: {team: shop}, expect: {document: {limits: {cpu: 2}, team: shop}}}
---
scenario: a new trait leaves other objects and lists as they are
policy: {kind: k, fields: {pools: {keys: [name]}}}
target: {}
steps:
  - {propose: a, desired: {limits: {}}}
  - {propose: b, desired: {limits: {cpu: 1}}}
  - {propose: c, desired: {pools: [{name: web}]}, write: accepted}
  - policy: {kind: k, fields: {pools: {keys: [name]}, tags: {list: set}}}
  - propose: a
    change: {team: shop}
    expect: {document: {limits: {cpu: 1}, pools: [{name: web}], team: shop}}
  - {propose: b, change: {limits.cpu: 2}, expect: {patch: {limits: {cpu: 2}}}}
