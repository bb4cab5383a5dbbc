scenario: force takes a claim but overrules neither a rule nor a hold
policy:
  kind: rds.DBInstance
  rules:
    - {path: engine, mode: immutable}
steps:
  - propose: platform
    desired: {engine: postgres, backupRetentionPeriod: 7, dbInstanceClass: db.t3.micro}
  - hold: on-call
    paths: [dbInstanceClass]
    for: 1h
    because: no restarts during the sale
  - propose: team
    desired: {engine: mysql, backupRetentionPeriod: 14, dbInstanceClass: db.m5.large}
    force: true
    expect:
      outcome: UPDATE
      patch: {backupRetentionPeriod: 14}
      reasons: {backupRetentionPeriod: TAKEN, engine: NEEDS_REPLACEMENT, dbInstanceClass: HELD}
  - propose: platform
    expect: {outcome: BLOCKED, reasons: {backupRetentionPeriod: OWNED_BY_OTHER}, owners: {backupRetentionPeriod: team}}
---
scenario: force takes the claim even when there is nothing to send
policy: {kind: apps.Deployment}
steps:
  - propose: helm
    desired: {spec: {replicas: 1}}
  - outside: {spec.replicas: 2}
  - propose: argocd
    desired: {spec: {replicas: 2}}
    force: true
    expect: {outcome: NO_CHANGE}
  - propose: helm
    expect: {outcome: BLOCKED, reasons: {spec.replicas: OWNED_BY_OTHER}, owners: {spec.replicas: argocd}}
---
scenario: precedence lets an earlier manager take a field from a later or unlisted one
policy:
  kind: apps.Deployment
  rules:
    - {path: spec.replicas, mode: enforce, precedence: [platform, team]}
steps:
  - propose: installer
    desired: {spec: {replicas: 1}}
  - propose: team
    desired: {spec: {replicas: 2}}
    expect: {outcome: UPDATE, patch: {spec: {replicas: 2}}, reasons: {spec.replicas: TAKEN}}
  - propose: platform
    desired: {spec: {replicas: 3}}
    expect: {outcome: UPDATE, patch: {spec: {replicas: 3}}, reasons: {spec.replicas: TAKEN}}
  - propose: team
    expect: {outcome: BLOCKED, reasons: {spec.replicas: OWNED_BY_OTHER}, owners: {spec.replicas: platform}}
  - propose: installer
    expect: {outcome: BLOCKED, reasons: {spec.replicas: OWNED_BY_OTHER}}
---
scenario: an upgrade job takes a field from the installer, which does not take it back
source: https://github.com/prometheus-community/helm-charts/issues/5287
policy: {kind: apiextensions.CustomResourceDefinition}
steps:
  - propose: helm-controller
    desired: {metadata: {annotations: {operator.prometheus.io/version: "0.79.2"}}, spec: {scope: Namespaced}}
    expect: {outcome: CREATE}
  - propose: crd-upgrade
    desired: {metadata: {annotations: {operator.prometheus.io/version: "0.80.0"}}}
    expect:
      outcome: BLOCKED
      reasons: {'metadata.annotations["operator.prometheus.io/version"]': OWNED_BY_OTHER}
      owners: {'metadata.annotations["operator.prometheus.io/version"]': helm-controller}
  - propose: crd-upgrade
    force: true
    expect:
      outcome: UPDATE
      patch: {metadata: {annotations: {operator.prometheus.io/version: "0.80.0"}}}
      reasons: {'metadata.annotations["operator.prometheus.io/version"]': TAKEN}
  - propose: helm-controller
    expect:
      outcome: BLOCKED
      owners: {'metadata.annotations["operator.prometheus.io/version"]': crd-upgrade}
  - propose: helm-controller
    change: {'metadata.annotations["operator.prometheus.io/version"]': "0.80.0"}
    expect: {outcome: NO_CHANGE}
---
scenario: precedence takes a field only when every holder ranks lower
policy:
  kind: core.ResourceQuota
  rules:
    - {path: hard, precedence: [security, platform]}
steps:
  - propose: installer
    desired: {hard: {pods: 10}}
  - propose: security/baseline
    desired: {hard: {pods: 10}}
  - propose: platform/eu
    desired: {hard: {pods: 50}}
    expect: {outcome: BLOCKED, reasons: {hard.pods: OWNED_BY_OTHER}, owners: {hard.pods: security/baseline}}
  - release: security/baseline
  - propose: platform/eu
    expect: {patch: {hard: {pods: 50}}, reasons: {hard.pods: TAKEN}}
  # The same rank is not an earlier one.
  - propose: platform/us
    desired: {hard: {pods: 80}}
    expect: {outcome: BLOCKED, owners: {hard.pods: platform/eu}}
---
scenario: force replaces a claimed scalar with a whole list, whatever rules its items' fields have
policy:
  kind: example.Router
  fields:
    routes: {keys: [name]}
  rules: [{path: 'routes[*].weight', mode: onChange}]
target: {routes: auto}
steps:
  - propose: defaults
    desired: {routes: auto}
  - propose: operator
    desired: {routes: [{name: a}, {name: b, weight: 1}]}
    force: true
    expect: {patch: {routes: [{name: a}, {name: b, weight: 1}]}}
---
scenario: precedence yields to one earlier co-holder until it releases that path
policy: {kind: k, rules: [{path: ttl, precedence: [sre, platform, team]}]}
steps:
  - {propose: team/x, desired: {ttl: 60}}
  - {propose: sre/eu, desired: {ttl: 60, owner: sre}}
  - {propose: platform/a, desired: {ttl: 30, owner: p}, expect: {outcome: BLOCKED}}
  - {release: sre/eu, paths: [ttl]}
  - {propose: platform/a, expect: {patch: {ttl: 30}, reasons: {ttl: TAKEN, owner: OWNED_BY_OTHER}}}
  - {propose: platform/b, desired: {ttl: 10}, expect: {outcome: BLOCKED}}
