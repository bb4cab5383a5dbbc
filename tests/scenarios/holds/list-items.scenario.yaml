scenario: a hold may name an item by a field that is not its key
policy:
  kind: core.Service
  fields: {ports: {keys: [port]}}
steps:
  - propose: argocd
    desired: {ports: [{port: 80, name: http, target: 1}, {port: 443, name: https, target: 1}]}
  - hold: on-call
    paths: ['ports[name="http"]']
    for: 1h
    because: a migration is under way
  - propose: argocd
    desired: {ports: [{port: 80, name: http, target: 2}, {port: 443, name: https, target: 2}]}
    expect: {reasons: {"ports[port=80].target": HELD, "ports[port=443].target": CHANGED}}
---
scenario: a hold on an item covers every repeat of its key, and a hold on one repeat only that
policy:
  kind: example.Container
  fields: {env: {keys: [name]}}
steps:
  - propose: argocd
    desired: {env: [{name: A, value: 1}, {name: A, value: 2}, {name: B, value: 1}, {name: B, value: 2}]}
  - hold: on-call
    paths: ['env[name="A"]', 'env[name="B"][#2]']
    for: 1h
    because: an incident is open
  - propose: argocd
    desired: {env: [{name: A, value: 3}, {name: A, value: 4}, {name: B, value: 3}, {name: B, value: 4}]}
    expect:
      patch: {env: [{name: A, value: 1}, {name: A, value: 2}, {name: B, value: 3}, {name: B, value: 2}]}
---
scenario: a positional item waits for the held one before it
policy: {kind: k, fields: {shards: {list: positional}}}
steps:
  - {propose: a, desired: {shards: [{size: 1}]}}
  - {hold: oncall, paths: ['shards[1]'], for: 30m}
  - {propose: a, desired: {shards: [{size: 2}, {size: 2}, {size: 3}]}, expect: {patch: {shards: [{size: 2}]}, reasons: {'shards[1]': HELD}}}
  - wait: 30m
  - {propose: a, expect: {patch: {shards: [{size: 2}, {size: 2}, {size: 3}]}}}
  - {propose: b, desired: {shards: [{size: 2}, {size: 2}]}, expect: {outcome: NO_CHANGE}}
  - {propose: a, desired: {shards: [{size: 2}]}, expect: {patch: {shards: [{size: 2}, {size: 2}]}, reasons: {'shards[1]': RELEASED, 'shards[2]': DROPPED}}}
---
scenario: a hold on one item does not block others where a dropped scalar never was
policy:
  kind: example.Pod
  fields:
    ports: {keys: [port]}
target: {}
steps:
  - propose: operator
    desired: {ports: none}
    write: lost
  - hold: on-call
    paths: ["ports[port=53]"]
    for: 1h
  - propose: operator
    desired: {ports: [{port: 80}]}
    expect: {patch: {ports: [{port: 80}]}}
---
scenario: a hold on an index of a keyed list stays with that item
policy: {kind: example.Balancer, fields: {backends: {keys: [name]}}}
target: {}
steps:
  - {propose: operator, desired: {backends: [{name: east, weight: 1}, {name: west, weight: 1}]}}
  - {hold: on-call, paths: ["backends[1].weight"], for: 1h}
  - {propose: on-call, edit: true, desired: {backends: [{name: west, weight: 0}]}}
  - {propose: operator, desired: {backends: [{name: west, weight: 1}]}}
  - {propose: operator, expect: {target: {'backends[name="west"].weight': 0}}}
---
scenario: a hold on an index keeps its item when it is renewed, and frees the item that takes the place
policy: {kind: k, fields: {backends: {keys: [name]}}}
steps:
  - {propose: operator, desired: {backends: [{name: east, weight: 1}, {name: west, weight: 1}]}}
  - {hold: on-call, paths: ["backends[0]"], for: 1h}
  - {propose: operator}
  - replace: {backends: [{name: west, weight: 1}, {name: east, weight: 1}]}
  - {hold: on-call, paths: ["backends[0]"], for: 2h}
  - propose: operator
    desired: {backends: [{name: east, weight: 2}, {name: west, weight: 2}]}
    expect:
      reasons: {'backends[name="east"].weight': HELD, 'backends[name="west"].weight': CHANGED}
      owners: {'backends[name="east"].weight': on-call}
  - lift: on-call
  - {propose: operator, expect: {reasons: {'backends[name="east"].weight': CHANGED}}}
