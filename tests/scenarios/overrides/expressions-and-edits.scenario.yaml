scenario: in expressions a duration override is a duration, a quantity is a string, and an unset one is null
policy:
  kind: storage.Volume
  fields:
    size: {compare: quantity, range: {max: overrides.cap, requested: clamp}}
  overrides:
    cap: {annotation: volumes.example.com/cap, type: quantity}
    keepFor: {annotation: volumes.example.com/keep-for, type: duration}
  rules:
    - path: tier
      when: overrides.keepFor != null && overrides.keepFor > duration("24h")
      mode: never
      because: long-lived volumes are tiered by the archive
target: {size: 1Gi, tier: cold}
steps:
  - propose: operator
    desired: {size: 50Gi, tier: hot}
    annotations: {volumes.example.com/cap: 20Gi, volumes.example.com/keep-for: 2d}
    expect: {patch: {size: 20Gi}, reasons: {size: CLAMPED, tier: NEVER_SENT}, warnings: []}
  - propose: operator
    annotations: {}
    expect: {patch: {size: 50Gi, tier: hot}}
---
scenario: an override does not reach into an edit and does not beat another manager's claim
policy:
  kind: apps.Deployment
  overrides:
    replicas: {annotation: scale.example.com/replicas, type: number, path: spec.replicas}
target: {spec: {replicas: 2, paused: false}}
steps:
  - propose: cli
    edit: true
    desired: {spec: {paused: true}}
    annotations: {scale.example.com/replicas: "9"}
    expect: {patch: {spec: {paused: true}}}
  - propose: platform
    desired: {spec: {replicas: 2}}
  - propose: team
    desired: {spec: {replicas: 2}}
    annotations: {scale.example.com/replicas: "9"}
    expect: {outcome: BLOCKED, reasons: {spec.replicas: OWNED_BY_OTHER}, owners: {spec.replicas: platform}}
---
scenario: overrides are typed in expressions and do not reach edits
policy:
  kind: k
  annotationPrefix: x/
  overrides:
    ttl: {annotation: x/ttl, type: duration, max: 2d, path: ttl}
    mem: {annotation: x/opts, key: mem, type: quantity, default: 1Gi}
  fields: {mem: {compare: quantity, range: {max: overrides.mem, requested: clamp}}}
  rules: [{path: purge, when: 'overrides.ttl != null && overrides.ttl > duration("24h")', mode: never}]
target: {ttl: 1h}
steps:
  - {propose: cli, edit: true, annotations: {x/ttl: 36h}, desired: {ttl: 2h}, expect: {patch: {ttl: 2h}}}
  - {propose: a, annotations: {x/ttl: " 36h ", x/opts: '{"mem":"2Gi"}'}, desired: {ttl: 1h, purge: true, mem: 4Gi}, expect: {patch: {ttl: 36h, mem: 2Gi}, reasons: {purge: NEVER_SENT}}}
  - {propose: a, annotations: {x/ttl: 3d, x/opts: '{"mem":"2Gi"}'}, expect: {patch: {ttl: 1h, purge: true}, warnings: [OVERRIDE_REFUSED]}}
