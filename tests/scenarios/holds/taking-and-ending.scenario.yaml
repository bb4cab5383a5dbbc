scenario: an engineer's repair is left alone until the hold is lifted
source: https://github.com/tembo/tembo/pull/340
policy:
  kind: apps.StatefulSet
  fields:
    spec.template.spec.containers: {keys: [name]}
steps:
  - propose: postgres-operator
    desired: {spec: {template: {spec: {containers: [{name: postgres, command: [postgres]}]}}}}
    expect: {outcome: CREATE}
  - hold: on-call
    for: 2h
    because: recovering last night's backup
  - outside: {'spec.template.spec.containers[name="postgres"].command': [sleep, "7200"]}
  - propose: postgres-operator
    expect:
      outcome: BLOCKED
      reasons: {'spec.template.spec.containers[name="postgres"].command': HELD}
      owners: {'spec.template.spec.containers[name="postgres"].command': on-call}
      says: ["recovering last night's backup"]
      requeueAfter: 2h
  - lift: on-call
  - propose: postgres-operator
    expect:
      outcome: UPDATE
      patch: {spec: {template: {spec: {containers: [{name: postgres, command: [postgres]}]}}}}
      reasons: {'spec.template.spec.containers[name="postgres"].command': DRIFT_REVERTED}
---
scenario: taking a hold does not make its holder overwrite the autoscaler
policy:
  kind: apps.Deployment
  rules:
    - {path: spec.replicas, owner: hpa, others: onChange}
steps:
  - propose: argocd
    desired: {spec: {replicas: 2, image: "web:1"}}
  - outside: {spec.replicas: 40}
  - hold: argocd
    for: 1h
    because: a rollout is under way
  - propose: argocd
    change: {spec.image: "web:2"}
    expect: {patch: {spec: {image: "web:2"}}, reasons: {spec.replicas: DRIFT_KEPT}}
---
scenario: a hold does not block a field that would not be sent anyway
policy:
  kind: ecs.Service
  rules:
    - {path: desiredCount, mode: initial}
steps:
  - propose: cdk
    desired: {desiredCount: 1, taskDefinition: "shop:1"}
  - outside: {desiredCount: 40}
  - hold: on-call
    paths: [desiredCount]
    for: 1h
    because: a sale is running
  - propose: cdk
    change: {taskDefinition: "shop:2"}
    allOrNothing: true
    expect: {outcome: UPDATE, patch: {taskDefinition: "shop:2"}, reasons: {desiredCount: INITIAL_ONLY}}
---
scenario: a change made during a hold is sent after it
policy:
  kind: ecs.Service
  rules:
    - {path: taskDefinition, mode: onChange}
steps:
  - propose: terraform
    desired: {taskDefinition: "shop:1"}
  - hold: on-call
    for: 1h
    because: no deploys during the incident
  - propose: terraform
    change: {taskDefinition: "shop:2"}
    expect: {outcome: BLOCKED, reasons: {taskDefinition: HELD}, requeueAfter: 1h}
  - wait: 61m
  - propose: terraform
    expect: {outcome: UPDATE, patch: {taskDefinition: "shop:2"}, reasons: {taskDefinition: CHANGED}}
---
scenario: a claim rests during a hold and is back at the very moment it ends
policy: {kind: apps.Deployment}
steps:
  - propose: argocd
    desired: {spec: {replicas: 3}}
  - hold: load-test
    paths: [spec]
    for: 30m
    because: measuring peak throughput
  - propose: load-test
    desired: {spec: {replicas: 30}}
    expect: {patch: {spec: {replicas: 30}}, owners: {spec.replicas: load-test}}
  - wait: 29m59s
  - propose: argocd
    expect: {outcome: BLOCKED, reasons: {spec.replicas: HELD}, requeueAfter: 1s}
  - wait: 1s
  - propose: load-test
    change: {spec.replicas: 40}
    expect: {outcome: BLOCKED, reasons: {spec.replicas: OWNED_BY_OTHER}, owners: {spec.replicas: argocd}}
  - propose: argocd
    expect: {patch: {spec: {replicas: 3}}, reasons: {spec.replicas: DRIFT_REVERTED}}
---
scenario: holds stop a rule's owner and a forbidden field's removal, and the earliest end sets the retry
policy:
  kind: apps.Deployment
  rules:
    - {path: spec.replicas, owner: hpa}
    - {path: spec.debug, mode: absent}
target: {spec: {replicas: 3, debug: true}}
steps:
  - hold: release-manager
    paths: [spec.replicas]
    for: 2h
    because: a canary is being measured
  - hold: on-call
    paths: [spec.debug]
    for: 20m
    because: a debugger is attached
  - propose: hpa
    desired: {spec: {replicas: 6}}
    expect:
      outcome: BLOCKED
      reasons: {spec.replicas: HELD, spec.debug: HELD}
      owners: {spec.replicas: release-manager, spec.debug: on-call}
      requeueAfter: 20m
  - wait: 20m
  - propose: hpa
    expect: {patch: {spec: {debug: null}}, reasons: {spec.debug: MUST_BE_ABSENT}, requeueAfter: 1h40m}
---
scenario: a holder's repair gains no claim and is reverted at exactly the hold's end
steps:
  - {propose: a, desired: {image: v1, old: x}}
  - {hold: oncall, for: 1h}
  - {propose: oncall, desired: {image: v0}, expect: {patch: {image: v0}}}
  - wait: 59m
  - {propose: a, desired: {image: v1}, force: true, expect: {reasons: {image: HELD, old: HELD}, requeueAfter: 1m}}
  - wait: 1m
  - {propose: a, expect: {patch: {image: v1, old: null}, reasons: {image: DRIFT_REVERTED, old: DROPPED}}}
  - {propose: oncall, expect: {reasons: {image: OWNED_BY_OTHER}}}
---
scenario: the requeue time is the earliest of a hold, a write in flight and no known end
policy: {kind: k, inFlightFor: 30m}
target: {a: 1, b: 1, c: 1}
steps:
  - {propose: x, desired: {a: 2, c: 1}, write: accepted}
  - {hold: oncall, paths: [b], for: 1h}
  - wait: 10m
  - {propose: y, desired: {a: 2, b: 2, c: 2}, expect: {outcome: BLOCKED, requeueAfter: 20m}}
---
scenario: an absent field under a hold waits and is removed despite its claim
policy: {kind: k}
steps:
  - {propose: a, desired: {x: 1, debug: true}}
  - {hold: o, paths: [debug], for: 1m}
  - policy: {kind: k, rules: [{path: debug, mode: absent}]}
  - {propose: b, desired: {x: 1}, expect: {outcome: BLOCKED, reasons: {debug: HELD}}}
  - wait: 1m
  - {propose: b, expect: {patch: {debug: null}}}
---
scenario: a first proposal that is held is still a change afterwards
target: {x: 1}
steps:
  - {hold: o, for: 1m}
  - {propose: a, desired: {x: 2}, expect: {outcome: BLOCKED}}
  - wait: 1m
  - {propose: b, desired: {x: 3}, expect: {reasons: {x: CHANGED}}}
  - {propose: a, expect: {reasons: {x: OWNED_BY_OTHER}}}
