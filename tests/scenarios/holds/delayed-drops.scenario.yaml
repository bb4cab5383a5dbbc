scenario: a drop made during a hold is carried out after it, unless the value was changed meanwhile
policy: {kind: core.ConfigMap}
steps:
  - propose: helm
    desired: {data: {region: eu, level: info, cache: small}}
  - hold: on-call
    for: 1h
    because: the configuration is frozen
  - propose: helm
    desired: {data: {region: eu}}
    expect: {outcome: BLOCKED, reasons: {data.level: HELD, data.cache: HELD}, requeueAfter: 1h}
  - outside: {data.level: debug}
  - wait: 1h
  - propose: helm
    expect: {patch: {data: {cache: null}}, reasons: {data.cache: DROPPED, data.level: RELEASED}}
---
scenario: a hold on one field of an item delays the removal of the item
policy:
  kind: gce.BackendService
  fields:
    backends: {keys: [group]}
steps:
  - propose: autoneg
    desired: {backends: [{group: a, capacity: 1}, {group: b, capacity: 1}]}
  - hold: on-call
    paths: ['backends[group="a"].capacity']
    for: 20m
    because: traffic is being drained by hand
  - propose: autoneg
    desired: {backends: [{group: b, capacity: 0.5}]}
    expect:
      patch: {backends: [{group: a, capacity: 1}, {group: b, capacity: 0.5}]}
      reasons: {'backends[group="a"]': HELD}
  - lift: on-call
  - propose: autoneg
    expect: {patch: {backends: [{group: b, capacity: 0.5}]}, reasons: {'backends[group="a"]': DROPPED}}
---
scenario: a hold does not delay a drop that would send nothing
policy:
  kind: apps.Deployment
  rules: [{path: spec.replicas, onDrop: keep}]
steps:
  - {propose: helm, desired: {spec: {replicas: 2, paused: false}}}
  - {hold: on-call, paths: [spec.replicas], for: 1h, because: a sale is running}
  - {propose: helm, change: {spec.replicas: null}, allOrNothing: true, expect: {outcome: NO_CHANGE, reasons: {spec.replicas: RELEASED}}}
