scenario: a string override must be one of the allowed values, and an empty one is not set
policy:
  kind: logging.Agent
  overrides:
    level: {annotation: logs.example.com/level, type: string, allowed: [debug, info, warn], path: level}
steps:
  - propose: agent-operator
    desired: {level: info}
    annotations: {logs.example.com/level: "  debug "}
    expect: {outcome: CREATE, patch: {level: debug}, warnings: []}
  - propose: agent-operator
    annotations: {logs.example.com/level: trace}
    expect: {patch: {level: info}, warnings: [OVERRIDE_REFUSED], says: [trace]}
  # With no annotationPrefix, a stray annotation is nobody's business.
  - propose: agent-operator
    annotations: {logs.example.com/level: "", logs.example.com/colour: red}
    expect: {outcome: NO_CHANGE, warnings: []}
---
scenario: a bool override ignores case and spaces, and falls back to its default when it does not parse
policy:
  kind: apps.Deployment
  overrides:
    selfHeal: {annotation: sync.example.com/self-heal, type: bool, default: true}
  rules:
    - {path: spec, when: "!overrides.selfHeal", mode: onChange}
steps:
  - propose: argocd
    desired: {spec: {replicas: 2}}
  - outside: {spec.replicas: 5}
  - propose: argocd
    annotations: {sync.example.com/self-heal: " FALSE "}
    expect: {outcome: NO_CHANGE, reasons: {spec.replicas: DRIFT_KEPT}, warnings: []}
  - propose: argocd
    annotations: {sync.example.com/self-heal: maybe}
    expect:
      patch: {spec: {replicas: 2}}
      reasons: {spec.replicas: DRIFT_REVERTED}
      warnings: [OVERRIDE_INVALID]
      says: [maybe]
---
scenario: a quantity override is limited by size and sent as it was written
policy:
  kind: mesh.Sidecar
  overrides:
    memory: {annotation: mesh.example.com/memory, type: quantity, min: 64Mi, max: 2Gi, path: limits.memory}
steps:
  - propose: injector
    desired: {limits: {memory: 128Mi}}
    annotations: {mesh.example.com/memory: 2048Mi}
    expect: {patch: {limits: {memory: 2048Mi}}, warnings: []}
  - propose: injector
    annotations: {mesh.example.com/memory: 64M}
    expect: {patch: {limits: {memory: 128Mi}}, warnings: [OVERRIDE_REFUSED], says: [64Mi]}
  - propose: injector
    annotations: {mesh.example.com/memory: 1GB}
    expect: {outcome: NO_CHANGE, warnings: [OVERRIDE_INVALID], says: [1GB]}
---
scenario: members of one JSON annotation are judged one by one
policy:
  kind: gce.Backend
  overrides:
    rate: {annotation: neg.example.com/options, key: max_rate, type: number, min: 1, max: 1000, path: maxRate}
    scaler: {annotation: neg.example.com/options, key: capacity, type: number, min: 0, max: 1, path: capacityScaler}
steps:
  - propose: autoneg
    desired: {maxRate: 100, capacityScaler: 1}
    annotations: {neg.example.com/options: '{"max_rate": 250, "capacity": 50}'}
    expect: {patch: {maxRate: 250, capacityScaler: 1}, warnings: [OVERRIDE_REFUSED]}
  - propose: autoneg
    annotations: {neg.example.com/options: '{"capacity": 0}'}
    expect: {patch: {maxRate: 100, capacityScaler: 0}, warnings: []}
---
scenario: one list override replaces and another extends, and only its own additions go with it
policy:
  kind: ingress.Route
  fields:
    sourceRanges: {list: set}
  overrides:
    methods: {annotation: route.example.com/methods, type: list, path: methods}
    ranges: {annotation: route.example.com/extra-ranges, type: list, merge: append, path: sourceRanges}
target: {sourceRanges: [10.9.0.0/16]}
steps:
  - propose: ingress
    desired: {methods: [GET, HEAD], sourceRanges: [10.0.0.0/16]}
    annotations:
      route.example.com/methods: POST , PUT
      route.example.com/extra-ranges: 10.0.0.0/16,10.1.0.0/16
    expect: {patch: {methods: [POST, PUT], sourceRanges: [10.9.0.0/16, 10.0.0.0/16, 10.1.0.0/16]}}
  - propose: ingress
    annotations: {}
    expect:
      patch: {methods: [GET, HEAD], sourceRanges: [10.9.0.0/16, 10.0.0.0/16]}
      reasons: {methods: CHANGED, 'sourceRanges[="10.1.0.0/16"]': DROPPED}
---
scenario: an appended set item goes when its annotation goes unless another manager wants it
policy:
  kind: k
  fields: {cidrs: {list: set}}
  overrides: {extra: {annotation: x/extra, type: list, path: cidrs, merge: append}}
steps:
  - {propose: a, annotations: {x/extra: "b, a ,c"}, desired: {cidrs: [a]}, expect: {patch: {cidrs: [a, b, c]}}}
  - {propose: b, desired: {cidrs: [c]}}
  - {propose: a, annotations: {x/extra: ""}, expect: {patch: {cidrs: [a, c]}, reasons: {'cidrs[="b"]': DROPPED, 'cidrs[="c"]': RELEASED}}}
