scenario: in a set the live order stays, new items go last, and an emptied list goes
policy:
  kind: core.Namespace
  fields:
    metadata.finalizers: {list: set}
target: {metadata: {name: shop, finalizers: [backup]}}
steps:
  - propose: operator
    desired: {metadata: {finalizers: [dns, backup]}}
    expect:
      patch: {metadata: {finalizers: [backup, dns]}}
      reasons: {'metadata.finalizers[="dns"]': CREATED, 'metadata.finalizers[="backup"]': IN_SYNC}
  - propose: operator
    expect: {outcome: NO_CHANGE}
  - propose: operator
    desired: {}
    expect: {patch: {metadata: {finalizers: null}}, document: {metadata: {name: shop}}}
---
scenario: two spellings of one host name are one set item, which goes with its last user
policy:
  kind: cert-manager.Certificate
  fields:
    dnsNames: {list: set}
    dnsNames[*]: {compare: dns}
target: {dnsNames: [example.com]}
steps:
  - propose: shop
    desired: {dnsNames: [www.example.com]}
    expect: {patch: {dnsNames: [example.com, www.example.com]}}
  - propose: blog
    desired: {dnsNames: [WWW.Example.com.]}
    expect: {outcome: NO_CHANGE, reasons: {'dnsNames[="WWW.Example.com."]': IN_SYNC}}
  - propose: shop
    desired: {dnsNames: []}
    expect: {outcome: NO_CHANGE, reasons: {'dnsNames[="www.example.com"]': RELEASED}}
  - propose: blog
    desired: {dnsNames: []}
    expect: {patch: {dnsNames: [example.com]}}
---
scenario: a positional item waits for the one before it
policy:
  kind: atlas.Cluster
  fields:
    shards: {list: positional}
steps:
  - propose: operator
    desired: {shards: [{zone: a}]}
  - hold: on-call
    paths: ['shards[1]']
    for: 30m
    because: zone b is short of capacity
  - propose: operator
    desired: {shards: [{zone: a}, {zone: b}, {zone: c}]}
    expect: {outcome: BLOCKED, reasons: {'shards[1]': HELD}, target: {shards: [{zone: a}]}}
  - wait: 30m
  - propose: operator
    expect:
      patch: {shards: [{zone: a}, {zone: b}, {zone: c}]}
      reasons: {'shards[1]': CREATED, 'shards[2]': CREATED}
---
scenario: the tail of a positional list goes in one patch and the head keeps its tuned size
policy:
  kind: atlas.Cluster
  fields:
    shards: {list: positional}
  rules:
    - {path: 'shards[*].size', owner: autoscaler}
steps:
  - propose: operator
    desired: {shards: [{zone: a, size: 1}, {zone: b, size: 1}, {zone: c, size: 1}]}
  - outside: {'shards[0].size': 4, 'shards[2].size': 3}
  - propose: operator
    desired: {shards: [{zone: a, size: 1}]}
    expect:
      patch: {shards: [{zone: a, size: 4}]}
      reasons: {'shards[0].size': INITIAL_ONLY, 'shards[1]': DROPPED, 'shards[2]': DROPPED}
---
scenario: a positional item is not removed from under the ones after it
policy:
  kind: atlas.Cluster
  fields:
    shards: {list: positional}
steps:
  - propose: operator
    desired: {shards: [{zone: a}, {zone: b}]}
  - outside: {shards: [{zone: a}, {zone: b}, {zone: c}]}
  - propose: operator
    desired: {shards: [{zone: a}]}
    expect: {outcome: NO_CHANGE, reasons: {'shards[1]': RELEASED}, target: {'shards[2].zone': c}}
