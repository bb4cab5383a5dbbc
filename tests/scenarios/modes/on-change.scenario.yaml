scenario: the latest deliberate deploy wins, whichever tool made it
source: https://github.com/hashicorp/terraform/issues/4663
policy:
  kind: ecs.Service
  rules:
    - {path: task_definition, mode: onChange}
steps:
  - propose: terraform
    desired: {task_definition: "shop:17", health_check_grace_period_seconds: 30}
    expect: {outcome: CREATE}
  - outside: {task_definition: "shop:18"}
  - propose: terraform
    change: {health_check_grace_period_seconds: 60}
    expect:
      outcome: UPDATE
      patch: {health_check_grace_period_seconds: 60}
      reasons: {task_definition: DRIFT_KEPT}
  - propose: terraform
    change: {task_definition: "shop:19"}
    expect: {outcome: UPDATE, patch: {task_definition: "shop:19"}, reasons: {task_definition: CHANGED}}
  # The pipeline may also deploy through the broker.
  - propose: pipeline
    edit: true
    desired: {task_definition: "shop:20"}
    expect: {outcome: UPDATE, patch: {task_definition: "shop:20"}, reasons: {task_definition: CHANGED}}
  - propose: terraform
    expect: {outcome: NO_CHANGE, reasons: {task_definition: DRIFT_KEPT}, target: {task_definition: "shop:20"}}
---
scenario: a new target group joins at its declared weight and moves no traffic
source: https://github.com/pulumi/pulumi-aws/issues/5798
policy:
  kind: elbv2.ListenerRule
  fields:
    forward.targetGroups: {keys: [arn]}
  rules:
    - path: forward.targetGroups[*].weight
      mode: initial
steps:
  - propose: pulumi
    desired: {forward: {targetGroups: [{arn: blue, weight: 100}, {arn: green, weight: 0}]}}
    expect: {outcome: CREATE}
  - outside:
      forward.targetGroups[arn="blue"].weight: 50
      forward.targetGroups[arn="green"].weight: 50
  - propose: pulumi
    change: {'forward.targetGroups[arn="canary"]': {arn: canary, weight: 0}}
    expect:
      outcome: UPDATE
      patch:
        forward:
          targetGroups: [{arn: blue, weight: 50}, {arn: green, weight: 50}, {arn: canary, weight: 0}]
      reasons:
        forward.targetGroups[arn="blue"].weight: INITIAL_ONLY
        forward.targetGroups[arn="canary"].weight: CREATED
  # Which groups there are is still the program's decision.
  - propose: pulumi
    change: {'forward.targetGroups[arn="blue"]': null}
    expect:
      outcome: UPDATE
      patch: {forward: {targetGroups: [{arn: green, weight: 50}, {arn: canary, weight: 0}]}}
      reasons: {'forward.targetGroups[arn="blue"]': DROPPED}
---
scenario: tuned CPU requests cause no write, and an edited request causes exactly one
source: https://github.com/adobe/koperator/pull/269
policy:
  kind: core.Pod
  fields:
    spec.containers: {keys: [name]}
  rules:
    - path: spec.containers[*].resources
      owner: vertical-pod-autoscaler
      others: onChange
steps:
  - propose: kafka-operator
    desired: {spec: {containers: [{name: kafka, resources: {requests: {cpu: "1"}}}]}}
    expect: {outcome: CREATE}
  - outside: {'spec.containers[name="kafka"].resources.requests.cpu': 400m}
  - propose: kafka-operator
    expect:
      outcome: NO_CHANGE
      reasons: {'spec.containers[name="kafka"].resources.requests.cpu': DRIFT_KEPT}
  # The edit is sent, and tuned again on admission.
  - propose: kafka-operator
    change: {'spec.containers[name="kafka"].resources.requests.cpu': "2"}
    stored: {'spec.containers[name="kafka"].resources.requests.cpu': 700m}
    expect:
      outcome: UPDATE
      patch: {spec: {containers: [{name: kafka, resources: {requests: {cpu: "2"}}}]}}
      reasons: {'spec.containers[name="kafka"].resources.requests.cpu': CHANGED}
  - propose: kafka-operator
    expect:
      outcome: NO_CHANGE
      reasons: {'spec.containers[name="kafka"].resources.requests.cpu': REWRITTEN}
      target: {'spec.containers[name="kafka"].resources.requests.cpu': 700m}
---
scenario: an item that someone else deleted stays deleted when only changes are sent
policy:
  kind: core.Node
  fields:
    spec.taints: {keys: [key]}
  rules:
    - {path: spec.taints, mode: onChange}
steps:
  - propose: provisioner
    desired: {spec: {taints: [{key: starting, effect: NoSchedule}, {key: gpu, effect: NoSchedule}]}}
  - outside: {'spec.taints[key="starting"]': null}
  - propose: provisioner
    expect: {outcome: NO_CHANGE, target: {spec.taints: [{key: gpu, effect: NoSchedule}]}}
  - propose: provisioner
    change: {'spec.taints[key="spot"]': {key: spot, effect: NoSchedule}}
    expect:
      outcome: UPDATE
      patch: {spec: {taints: [{key: gpu, effect: NoSchedule}, {key: spot, effect: NoSchedule}]}}
---
scenario: a value that was never sent counts as a change once it may be sent
policy:
  kind: atlas.Cluster
  rules:
    - {path: maxSize, when: "!next.enabled", mode: never}
    - {path: maxSize, mode: onChange}
steps:
  - propose: terraform
    desired: {enabled: false, maxSize: M40}
    stored: {maxSize: M10}
    expect: {patch: {enabled: false}}
  - propose: terraform
    expect: {outcome: NO_CHANGE, reasons: {maxSize: NEVER_SENT}}
  - propose: terraform
    change: {enabled: true}
    expect: {patch: {enabled: true, maxSize: M40}, reasons: {maxSize: CHANGED}}
---
scenario: a deleted onChange item stays deleted across a transfer and comes back after a failed change
policy: {kind: k, fields: {alarms: {keys: [name]}}, rules: [{path: alarms, mode: onChange}]}
steps:
  - {propose: a, desired: {alarms: [{name: cpu, at: 80, to: ops}, {name: mem, at: 90}]}}
  - outside: {'alarms[name="cpu"]': null}
  - {transfer: a, to: b}
  - {propose: b, desired: {alarms: [{name: cpu, at: 80, to: ops}, {name: mem, at: 90}]}, expect: {outcome: NO_CHANGE}}
  - {propose: b, change: {'alarms[name="cpu"].at': 85}, write: failed, expect: {outcome: UPDATE}}
  - {propose: b, expect: {patch: {alarms: [{name: mem, at: 90}, {name: cpu, at: 85, to: ops}]}}}
