scenario: the first matching rule decides, even if a later one is more exact
policy:
  kind: core.Namespace
  rules:
    - {path: metadata.labels.team, mode: enforce}
    - {name: seed-metadata, path: metadata, mode: initial, because: tenants look after their own metadata}
    - {path: metadata.labels.stage, mode: enforce}
steps:
  - propose: provisioner
    desired: {metadata: {labels: {team: shop, stage: test}}}
  - outside: {metadata.labels: {team: blog, stage: live}}
  - propose: provisioner
    expect:
      patch: {metadata: {labels: {team: shop}}}
      reasons: {metadata.labels.team: DRIFT_REVERTED, metadata.labels.stage: INITIAL_ONLY}
      says: [tenants look after their own metadata]
---
scenario: a fixed task count takes effect as soon as autoscaling is removed
source: https://github.com/aws/copilot-cli/issues/1619
policy:
  kind: ecs.Service
  rules:
    - path: DesiredCount
      when: has(next.ScalableTarget)
      owner: application-autoscaling
steps:
  - propose: copilot
    desired: {DesiredCount: 1, ScalableTarget: {MinCapacity: 1, MaxCapacity: 10}}
    expect: {outcome: CREATE}
  - outside: {DesiredCount: 10}
  - propose: copilot
    expect: {outcome: NO_CHANGE, reasons: {DesiredCount: INITIAL_ONLY}, target: {DesiredCount: 10}}
  # The declared count is the same as ever; only its owner has changed.
  - propose: copilot
    change: {ScalableTarget: null}
    expect:
      outcome: UPDATE
      patch: {DesiredCount: 1, ScalableTarget: null}
      reasons: {DesiredCount: DRIFT_REVERTED}
      owners: {DesiredCount: copilot}
---
scenario: a night-time scale-down lasts for its window and then ends by itself
source: https://github.com/argoproj/argo-cd/issues/4038
policy: {kind: apps.Deployment}
start: "2030-01-07T20:00:00Z"
steps:
  - propose: argocd
    desired: {spec: {replicas: 3, minReadySeconds: 5}}
    expect: {outcome: CREATE}
  - hold: downscaler
    paths: [spec.replicas]
    for: 11h
    because: nobody works here at night
  - propose: downscaler
    desired: {spec: {replicas: 0}}
    expect: {outcome: UPDATE, patch: {spec: {replicas: 0}}}
  # Only the count is held; the rest of a late commit is applied.
  - propose: argocd
    change: {spec.minReadySeconds: 10}
    expect:
      outcome: UPDATE
      patch: {spec: {minReadySeconds: 10}}
      reasons: {spec.replicas: HELD}
      owners: {spec.replicas: downscaler}
      requeueAfter: 11h
  - wait: 12h
  - propose: argocd
    expect: {outcome: UPDATE, patch: {spec: {replicas: 3}}, reasons: {spec.replicas: DRIFT_REVERTED}}
---
scenario: switching autoscaling off keeps the running nodes until a new count is chosen
source: https://github.com/GoogleCloudPlatform/k8s-config-connector/issues/163
policy:
  kind: gke.NodePool
  rules:
    - {path: nodeCount, when: has(next.autoscaling), owner: cluster-autoscaler}
    - {path: nodeCount, mode: onChange}
steps:
  - propose: config-connector
    desired: {nodeCount: 2, autoscaling: {minNodeCount: 1, maxNodeCount: 3}}
    expect: {outcome: CREATE}
  - outside: {nodeCount: 3}
  - propose: config-connector
    expect: {outcome: NO_CHANGE, reasons: {nodeCount: INITIAL_ONLY}}
  - propose: config-connector
    change: {autoscaling: null}
    expect:
      outcome: UPDATE
      patch: {autoscaling: null}
      reasons: {nodeCount: DRIFT_KEPT}
      target: {nodeCount: 3}
  - propose: config-connector
    change: {nodeCount: 1}
    expect: {outcome: UPDATE, patch: {nodeCount: 1}, reasons: {nodeCount: CHANGED}}
---
scenario: size limits wait unsent until the feature that uses them is on
source: https://github.com/mongodb/terraform-provider-mongodbatlas/issues/482
policy:
  kind: atlas.Cluster
  rules:
    - path: [autoScaling.compute.minInstanceSize, autoScaling.compute.maxInstanceSize]
      when: "!next.?autoScaling.?compute.?enabled.orValue(false)"
      mode: never
      because: the limits are inactive without compute autoscaling
target: {autoScaling: {compute: {enabled: false, minInstanceSize: null, maxInstanceSize: null}}}
steps:
  - propose: terraform
    desired: {autoScaling: {compute: {enabled: false, maxInstanceSize: M40}}}
    expect:
      outcome: NO_CHANGE
      reasons: {autoScaling.compute.maxInstanceSize: NEVER_SENT}
      says: [inactive without compute autoscaling]
  - propose: terraform
    change: {autoScaling.compute.enabled: true}
    expect: {outcome: UPDATE, patch: {autoScaling: {compute: {enabled: true, maxInstanceSize: M40}}}}
  - propose: terraform
    change: {autoScaling.compute.maxInstanceSize: M50}
    expect:
      outcome: UPDATE
      patch: {autoScaling: {compute: {maxInstanceSize: M50}}}
      reasons: {autoScaling.compute.maxInstanceSize: CHANGED}
---
scenario: a misspelt name in a condition blocks the field instead of handing it back
policy:
  kind: gke.NodePool
  rules:
    - {path: nodeCount, when: next.autoscalling.enabled, owner: cluster-autoscaler}
target: {nodeCount: 2, autoscaling: {enabled: true}}
steps:
  - propose: operator
    desired: {nodeCount: 2}
    expect: {outcome: NO_CHANGE}
  - outside: {nodeCount: 9}
  - propose: operator
    expect: {outcome: BLOCKED, reasons: {nodeCount: POLICY_ERROR}, target: {nodeCount: 9}}
---
scenario: a failing expression blocks its field alone
policy:
  kind: rds.DBInstance
  rules:
    - path: allocatedStorage
      when: has(next.maxAllocatedStorage) && next.maxAllocatedStorage > 0
      mode: atLeast
target: {allocatedStorage: 100, backupRetentionPeriod: 7}
steps:
  - propose: operator
    desired: {allocatedStorage: 80, backupRetentionPeriod: 7}
    expect: {outcome: UPDATE, patch: {allocatedStorage: 80}}
  - outside: {maxAllocatedStorage: unlimited}
  - propose: operator
    change: {allocatedStorage: 200, backupRetentionPeriod: 14}
    expect: {outcome: UPDATE, patch: {backupRetentionPeriod: 14}, reasons: {allocatedStorage: POLICY_ERROR}}
  - propose: operator
    expect: {outcome: BLOCKED, reasons: {allocatedStorage: POLICY_ERROR}}
  - outside: {maxAllocatedStorage: 500}
  - propose: operator
    expect: {outcome: UPDATE, patch: {allocatedStorage: 200}, reasons: {allocatedStorage: CHANGED}}
---
scenario: a condition that undoes itself blocks its field and nothing else
policy:
  kind: apps.Deployment
  rules:
    # True once the value is sent, which stops it being sent.
    - {path: replicas, when: next.replicas > 5, mode: never}
target: {replicas: 3, image: "web:1"}
steps:
  - propose: argocd
    desired: {replicas: 10, image: "web:2"}
    expect: {patch: {image: "web:2"}, reasons: {replicas: POLICY_ERROR}}
  - propose: argocd
    change: {replicas: 4}
    expect: {patch: {replicas: 4}, reasons: {replicas: CHANGED}}
---
scenario: a blocked attempt to switch autoscaling off does not hand the count back
policy:
  kind: gke.NodePool
  rules:
    - {path: nodeCount, when: next.autoscaling.enabled, owner: cluster-autoscaler}
target: {nodeCount: 9, autoscaling: {enabled: true}}
steps:
  - propose: platform
    desired: {autoscaling: {enabled: true}}
  - propose: team
    desired: {nodeCount: 2, autoscaling: {enabled: false}}
    expect:
      outcome: BLOCKED
      reasons: {autoscaling.enabled: OWNED_BY_OTHER, nodeCount: INITIAL_ONLY}
      owners: {autoscaling.enabled: platform, nodeCount: cluster-autoscaler}
  - propose: team
    force: true
    expect:
      patch: {nodeCount: 2, autoscaling: {enabled: false}}
      reasons: {autoscaling.enabled: TAKEN}
      owners: {nodeCount: team}
---
scenario: a failing condition blocks a drop until it can be evaluated
policy:
  kind: apps.Deployment
  rules:
    - {path: spec.replicas, when: context.hasAutoscaler, owner: hpa}
steps:
  - propose: argocd
    desired: {spec: {replicas: 3, paused: false}}
    context: {hasAutoscaler: false}
  - propose: argocd
    change: {spec.replicas: null}
    context: {}
    expect: {outcome: BLOCKED, reasons: {spec.replicas: POLICY_ERROR}, target: {spec.replicas: 3}}
  - propose: argocd
    context: {hasAutoscaler: false}
    expect: {patch: {spec: {replicas: null}}, reasons: {spec.replicas: DROPPED}}
---
scenario: a failing condition does not block the drop of a field that is gone already
policy:
  kind: example.Queue
  rules: [{path: limit, when: live.tier == 'gold', mode: initial}]
target: {tier: iron}
steps:
  - propose: operator
    desired: {limit: 5, size: 1}
  - outside: {tier: null, limit: null}
  - propose: operator
    desired: {size: 1}
    expect: {outcome: NO_CHANGE}
---
scenario: a rule that reads the clock and both values allows shrinking only at night
policy:
  kind: redis.Cluster
  rules:
    - path: shards
      when: liveValue != null && desiredValue < liveValue && now.getHours() >= 6
      mode: never
      because: shards are merged only before six
    - {path: shards, mode: onChange}
steps:
  - propose: operator
    desired: {shards: 4}
  - propose: operator
    change: {shards: 8}
    expect: {patch: {shards: 8}}
  - propose: operator
    change: {shards: 2}
    expect: {outcome: NO_CHANGE, reasons: {shards: NEVER_SENT}, says: [only before six]}
  - wait: 13h
  - propose: operator
    expect: {patch: {shards: 2}, reasons: {shards: CHANGED}}
