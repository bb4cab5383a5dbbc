scenario: a forced edit changes the value, and the holder of the claim changes it back
policy: {kind: apps.Deployment}
steps:
  - propose: argocd
    desired: {spec: {replicas: 2}}
  - propose: cli
    edit: true
    desired: {spec: {replicas: 8}}
    expect: {outcome: BLOCKED, reasons: {spec.replicas: OWNED_BY_OTHER}, says: [argocd]}
  - propose: cli
    edit: true
    force: true
    desired: {spec: {replicas: 8}}
    expect: {patch: {spec: {replicas: 8}}, owners: {spec.replicas: argocd}}
  - propose: argocd
    expect: {patch: {spec: {replicas: 2}}, reasons: {spec.replicas: DRIFT_REVERTED}}
---
scenario: the same edit is a deliberate change every time, and adoption does not apply to it
policy:
  kind: ecs.Service
  rules:
    - {path: desiredCount, owner: autoscaler, others: onChange}
target: {desiredCount: 3}
steps:
  - propose: warm-up-job
    edit: true
    desired: {desiredCount: 20}
    expect: {patch: {desiredCount: 20}, reasons: {desiredCount: CHANGED}, warnings: []}
  - outside: {desiredCount: 3}
  - propose: warm-up-job
    edit: true
    desired: {desiredCount: 20}
    expect: {patch: {desiredCount: 20}, reasons: {desiredCount: CHANGED}, owners: {desiredCount: autoscaler}}
---
scenario: a manager's own edit drops nothing and is not dropped by its next reconcile
policy: {kind: core.ConfigMap}
steps:
  - propose: operator
    desired: {data: {region: eu, level: info}}
  - propose: operator
    edit: true
    desired: {data: {migrated: "true"}}
    expect: {patch: {data: {migrated: "true"}}}
  - propose: operator
    expect: {outcome: NO_CHANGE, target: {data: {region: eu, level: info, migrated: "true"}}}
  - propose: team
    desired: {data: {migrated: "false", level: debug}}
    expect: {patch: {data: {migrated: "false"}}, reasons: {data.level: OWNED_BY_OTHER}}
---
scenario: a field that is never sent spoils an all-or-nothing edit but not an all-or-nothing reconcile
policy:
  kind: rds.DBInstance
  rules:
    - {path: endpoint, mode: never, because: the service assigns the endpoint}
target: {endpoint: db-1.example.com, backupDays: 7}
steps:
  - propose: cli
    edit: true
    allOrNothing: true
    desired: {endpoint: db.example.com, backupDays: 14}
    expect: {outcome: REJECTED, reasons: {endpoint: NEVER_SENT}, says: [the service assigns the endpoint]}
  - propose: operator
    allOrNothing: true
    desired: {endpoint: db.example.com, backupDays: 14}
    expect: {outcome: UPDATE, patch: {backupDays: 14}}
  - propose: cli
    edit: true
    desired: {}
    remove: [endpoint]
    expect: {outcome: BLOCKED, reasons: {endpoint: NEVER_SENT}}
---
scenario: an edit that a rule disregards is blocked and does not pass for done
policy:
  kind: apps.Deployment
  rules:
    - {path: spec.replicas, owner: hpa}
target: {spec: {replicas: 9}}
steps:
  - propose: cli
    edit: true
    desired: {spec: {replicas: 5}}
    expect: {outcome: BLOCKED, reasons: {spec.replicas: INITIAL_ONLY}, owners: {spec.replicas: hpa}}
---
scenario: a slow edit delays the holder, who then sets the value back
target: {image: a}
steps:
  - {propose: git, desired: {image: a}}
  - {propose: cli, edit: true, force: true, desired: {image: b}, write: accepted}
  - {propose: git, expect: {outcome: WAIT}}
  - outside: {image: b}
  - {propose: git, expect: {patch: {image: a}, reasons: {image: DRIFT_REVERTED}}}
