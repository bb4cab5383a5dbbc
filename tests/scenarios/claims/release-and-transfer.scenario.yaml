scenario: a silent manager keeps its claims until it is released
policy: {kind: apps.Deployment}
steps:
  - propose: old-operator
    desired: {spec: {replicas: 3}}
  - wait: 720h
  - propose: new-operator
    desired: {spec: {replicas: 5}}
    expect: {outcome: BLOCKED, reasons: {spec.replicas: OWNED_BY_OTHER}, owners: {spec.replicas: old-operator}, requeueAfter: 5m}
  - release: old-operator
  - propose: new-operator
    expect: {outcome: UPDATE, patch: {spec: {replicas: 5}}, owners: {spec.replicas: new-operator}}
---
scenario: a transfer passes on what was last applied, so kept drift stays and a change is sent
policy:
  kind: ecs.Service
  rules:
    - {path: [taskDefinition, desiredCount], mode: onChange}
steps:
  - propose: terraform
    desired: {taskDefinition: "shop:1", desiredCount: 2}
  - outside: {desiredCount: 9}
  - transfer: terraform
    to: tofu
  - propose: tofu
    desired: {taskDefinition: "shop:2", desiredCount: 2}
    expect: {patch: {taskDefinition: "shop:2"}, reasons: {desiredCount: DRIFT_KEPT}, warnings: []}
---
scenario: after a transfer the former manager no longer keeps a deleted key alive
source: https://github.com/kubernetes/kubernetes/issues/99003
policy: {kind: core.ConfigMap}
steps:
  - propose: client-side-apply
    desired: {data: {colour: blue, retired: unused}}
    expect: {outcome: CREATE}
  - propose: server-side-apply
    desired: {data: {colour: blue, retired: unused}}
    expect: {outcome: NO_CHANGE}
  - transfer: client-side-apply
    to: server-side-apply
  - propose: server-side-apply
    change: {data.retired: null}
    expect: {outcome: UPDATE, patch: {data: {retired: null}}, reasons: {data.retired: DROPPED}}
  - propose: server-side-apply
    change: {data.colour: green}
    expect:
      outcome: UPDATE
      patch: {data: {colour: green}}
      reasons: {data.colour: CHANGED}
      owners: {data.colour: server-side-apply}
---
scenario: a release under one path frees those fields and drops nothing
policy: {kind: apps.Deployment}
steps:
  - propose: helm
    desired: {spec: {replicas: 3, resources: {cpu: 1, memory: 1Gi}}}
  - release: helm
    paths: [spec.resources]
  - propose: tuner
    desired: {spec: {replicas: 1, resources: {cpu: 2}}}
    expect:
      patch: {spec: {resources: {cpu: 2}}}
      reasons: {spec.replicas: OWNED_BY_OTHER, spec.resources.cpu: CHANGED}
  - propose: helm
    desired: {spec: {replicas: 3}}
    expect: {outcome: NO_CHANGE, target: {spec.resources: {cpu: 2, memory: 1Gi}}}
---
scenario: a released manager that returns still tells its own changes from drift
policy:
  kind: ecs.Service
  rules:
    - {path: [taskDefinition, desiredCount], mode: onChange}
steps:
  - propose: terraform
    desired: {taskDefinition: "shop:1", desiredCount: 2}
  - release: terraform
  - outside: {desiredCount: 9}
  - propose: terraform
    change: {taskDefinition: "shop:2"}
    expect: {patch: {taskDefinition: "shop:2"}, reasons: {desiredCount: DRIFT_KEPT}, warnings: []}
---
scenario: a transfer passes on the claim and the value to restore
policy:
  kind: apps.Deployment
  rules:
    - {path: spec.replicas, onDrop: restore}
target: {spec: {replicas: 4}}
steps:
  - propose: downscaler/v1
    desired: {spec: {replicas: 0}}
  - transfer: downscaler/v1
    to: downscaler/v2
  - propose: cli
    edit: true
    desired: {spec: {replicas: 1}}
    expect: {outcome: BLOCKED, owners: {spec.replicas: downscaler/v2}}
  - propose: downscaler/v2
    desired: {}
    expect: {patch: {spec: {replicas: 4}}, reasons: {spec.replicas: RESTORED}}
---
scenario: a released manager keeps last-applied and drops nothing
policy: {kind: k, rules: [{path: size, mode: onChange}]}
steps:
  - {propose: a, desired: {size: 2, label: x}}
  - outside: {size: 8}
  - {release: a}
  - {propose: a, desired: {size: 3}, expect: {patch: {size: 3}, warnings: []}}
---
scenario: a transfer carries a write in flight and the value to restore
policy: {kind: k, rules: [{path: replicas, onDrop: restore}]}
target: {replicas: 4}
steps:
  - {propose: a, desired: {replicas: 1}}
  - {propose: a, desired: {replicas: 0}, write: accepted}
  - {transfer: a, to: b}
  - {propose: b, desired: {}, expect: {outcome: WAIT, reasons: {replicas: PENDING}}}
  - outside: {replicas: 0}
  - {propose: b, write: failed, expect: {patch: {replicas: 4}}}
  - {propose: b, expect: {patch: {replicas: 4}, reasons: {replicas: RESTORED}}}
  - {propose: b, expect: {outcome: NO_CHANGE}}
---
scenario: a transfer passes on who last wrote a field
policy:
  kind: example.Thing
  rules: [{path: a, when: "writer != manager", mode: never}]
target: {a: 1}
steps:
  - policy: {kind: example.Thing}
  - propose: old
    desired: {a: 2}
  - policy: {kind: example.Thing, rules: [{path: a, when: "writer != manager", mode: never}]}
  - transfer: old
    to: new
  - propose: new
    desired: {a: 3}
    expect: {patch: {a: 3}}
---
scenario: a manager that comes back after a release still knows what the target made of its value
policy: {kind: example.Pool}
target: {max: 2}
steps:
  - propose: operator
    desired: {max: 3}
    stored: {max: 1}
    expect: {patch: {max: 3}}
  - release: operator
  - propose: operator
    expect: {outcome: NO_CHANGE, reasons: {max: REWRITTEN}}
  - propose: operator
    expect: {outcome: NO_CHANGE, reasons: {max: REWRITTEN}}
---
scenario: a released field is not dropped later
steps:
  - {propose: a, desired: {size: 1}}
  - release: a
  - {propose: a, desired: {}}
  - {propose: a, expect: {patch: null}}
