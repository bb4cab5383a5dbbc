scenario: changing the strategy clears the defaults of the old one in the same patch
source: https://github.com/kubernetes/kubernetes/issues/24198
policy:
  kind: apps.Deployment
  fields:
    spec.strategy.rollingUpdate: {atomic: true}
  rules:
    - path: spec.strategy.rollingUpdate
      when: next.?spec.?strategy.?type.orValue("RollingUpdate") == "Recreate"
      mode: absent
steps:
  - propose: kubectl
    desired: {spec: {strategy: {type: RollingUpdate}}}
    stored: {spec.strategy.rollingUpdate: {maxSurge: "25%", maxUnavailable: "25%"}}
    expect: {outcome: CREATE}
  - propose: kubectl
    expect: {outcome: NO_CHANGE, target: {spec.strategy.rollingUpdate.maxSurge: "25%"}}
  - propose: kubectl
    change: {spec.strategy.type: Recreate}
    expect:
      outcome: UPDATE
      patch: {spec: {strategy: {type: Recreate, rollingUpdate: null}}}
      reasons: {spec.strategy.rollingUpdate: MUST_BE_ABSENT}
  - propose: kubectl
    expect: {outcome: NO_CHANGE}
  - propose: kubectl
    change: {spec.strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}
    expect:
      outcome: UPDATE
      patch: {spec: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}}
      reasons: {spec.strategy.type: CHANGED}
---
scenario: one of several exclusive members is not written while another manager claims a sibling
policy:
  kind: core.Container
  fields:
    probe: {oneOf: [exec, tcpSocket]}
    probe.*: {atomic: true}
steps:
  - propose: platform
    desired: {probe: {tcpSocket: {port: 8080}}}
  - propose: team
    desired: {probe: {exec: {command: [healthcheck]}}}
    expect:
      outcome: BLOCKED
      reasons: {probe.exec: OWNED_BY_OTHER}
      target: {probe: {tcpSocket: {port: 8080}}}
---
scenario: writing one exclusive member removes a sibling that nobody claims
policy:
  kind: core.Container
  fields:
    env: {keys: [name]}
    env[*]: {oneOf: [value, valueFrom]}
target: {env: [{name: REGION, valueFrom: {configMapKeyRef: {name: site, key: region}}}, {name: PORT, value: "80"}]}
steps:
  - propose: helm
    desired: {env: [{name: REGION, value: eu}]}
    expect:
      patch: {env: [{name: REGION, value: eu}, {name: PORT, value: "80"}]}
      reasons: {'env[name="REGION"].value': CHANGED, 'env[name="REGION"].valueFrom': ADJUSTED}
  - propose: helm
    expect: {outcome: NO_CHANGE}
---
scenario: declaring two exclusive members is rejected, and switching between them is one patch
policy:
  kind: policy.PodDisruptionBudget
  fields:
    spec: {oneOf: [minAvailable, maxUnavailable]}
steps:
  - propose: helm
    desired: {spec: {minAvailable: 2}}
  - propose: helm
    change: {spec.maxUnavailable: 1, metadata.labels.team: shop}
    expect: {outcome: REJECTED, patch: null, says: [minAvailable, maxUnavailable]}
  - propose: helm
    change: {spec.minAvailable: null}
    expect: {patch: {metadata: {labels: {team: shop}}, spec: {minAvailable: null, maxUnavailable: 1}}}
---
scenario: a hold on one exclusive member keeps its sibling from being written
policy:
  kind: policy.PodDisruptionBudget
  fields:
    spec: {oneOf: [minAvailable, maxUnavailable]}
target: {spec: {minAvailable: 3}}
steps:
  - hold: on-call
    paths: [spec.minAvailable]
    for: 45m
    because: the nodes are being drained
  - propose: helm
    desired: {spec: {maxUnavailable: 1}}
    expect: {outcome: BLOCKED, reasons: {spec.maxUnavailable: HELD}, target: {spec: {minAvailable: 3}}}
  - wait: 45m
  - propose: helm
    expect:
      patch: {spec: {minAvailable: null, maxUnavailable: 1}}
      reasons: {spec.minAvailable: ADJUSTED}
---
scenario: switching an exclusive member waits for a hold on the old one
policy: {kind: k, fields: {src: {oneOf: [git, s3]}}}
target: {src: {git: {url: u, ref: main}}}
steps:
  - {hold: oncall, paths: [src.git.ref], for: 10m}
  - {propose: a, desired: {src: {s3: {bucket: b, key: k}}}, expect: {outcome: BLOCKED, patch: null, requeueAfter: 10m}}
  - wait: 10m
  - {propose: a, write: lost, expect: {patch: {src: {git: null, s3: {bucket: b, key: k}}}, reasons: {src.git: ADJUSTED}}}
  - {propose: a, expect: {patch: {src: {git: null, s3: {bucket: b, key: k}}}}}
  - {propose: a, desired: {src: {s3: {bucket: b}, git: {url: u}}}, expect: {outcome: REJECTED}}
---
scenario: a manager switches its own exclusive member while the old one is kept on drop
policy: {kind: k, fields: {s: {oneOf: [a, b]}}, rules: [{path: s, mode: onChange}]}
steps:
  - {propose: m, desired: {s: {a: {x: 1}}}}
  - {propose: m, desired: {s: {b: {x: 1}}}, expect: {patch: {s: {a: null, b: {x: 1}}}}}
  - {propose: m, expect: {outcome: NO_CHANGE}}
---
scenario: an object has two separate choices
policy: {kind: pool, fields: {repair: {oneOf: [[unhealthyCount, unhealthyPercent], [parallelCount, parallelPercent]]}}}
target: {repair: {unhealthyCount: 2, parallelCount: 1}}
steps:
  - {propose: op, desired: {repair: {unhealthyPercent: 20}}, expect: {target: {repair: {unhealthyPercent: 20, parallelCount: 1}}}}
  - propose: op
    desired: {repair: {unhealthyCount: 3, parallelPercent: 10}}
    expect: {target: {repair: {unhealthyCount: 3, parallelPercent: 10}}}
  - {propose: op, desired: {repair: {unhealthyCount: 3, parallelCount: 1, parallelPercent: 10}}, expect: {outcome: REJECTED}}
---
scenario: a member has no default while live has another in its place
policy: {kind: pool, fields: {limit: {oneOf: [count, percent]}, limit.count: {missingMeans: 5}}}
target: {limit: {percent: 10}}
steps:
  - {propose: op, desired: {limit: {count: 5}}, expect: {target: {limit: {count: 5}}}}
