scenario: a follower that has drifted causes no patch but rides along with the next one
policy:
  kind: atlas.Cluster
  fields:
    readOnlySize: {follows: next.electableSize}
target: {electableSize: M30, readOnlySize: M20, backup: false}
steps:
  - propose: operator
    desired: {electableSize: M30, readOnlySize: M10, backup: false}
    expect: {outcome: NO_CHANGE, reasons: {readOnlySize: NEVER_SENT}}
  - propose: operator
    change: {backup: true}
    expect: {patch: {backup: true, readOnlySize: M30}, reasons: {readOnlySize: ADJUSTED}}
---
scenario: a follower is neither invented nor moved when there is nothing to follow
policy:
  kind: atlas.Cluster
  fields:
    regions: {keys: [name]}
    regions[*].readOnlySize: {follows: 'item.?electableSize'}
target:
  regions:
    - {name: east, electableSize: M30, readOnlySize: M30}
    - {name: west, electableSize: M30}
    - {name: edge, readOnlySize: M10}
steps:
  - propose: operator
    desired: {regions: [{name: east, electableSize: M40}, {name: west, electableSize: M50}]}
    expect:
      patch:
        regions:
          - {name: east, electableSize: M40, readOnlySize: M40}
          - {name: west, electableSize: M50}
          - {name: edge, readOnlySize: M10}
      reasons: {'regions[name="east"].readOnlySize': ADJUSTED}
---
scenario: a change waits while the field that must follow it is held
policy:
  kind: atlas.Cluster
  fields:
    readOnlySize: {follows: next.electableSize}
target: {electableSize: M30, readOnlySize: M30}
steps:
  - hold: analytics
    paths: [readOnlySize]
    for: 3h
    because: the quarterly report is running
  - propose: operator
    desired: {electableSize: M40}
    expect: {outcome: BLOCKED, reasons: {electableSize: HELD}, target: {electableSize: M30, readOnlySize: M30}}
  - lift: analytics
  - propose: operator
    expect: {patch: {electableSize: M40, readOnlySize: M40}}
---
scenario: a bound that follows is not moved past a held value
policy:
  kind: example.Thing
  fields: {max: {follows: next.cap}, size: {range: {max: next.max}}}
target: {cap: 10, max: 10, size: 7}
steps:
  - hold: h
    paths: [size]
    for: 1h
    because: x
  - propose: m
    desired: {cap: 5}
    expect: {patch: null}
---
scenario: a follower that is brought along removes the other member
policy:
  kind: example.Thing
  fields: {p: {oneOf: [a, b]}, p.a: {follows: next.n}}
target: {n: 1, p: {b: 1}}
steps:
  - propose: m
    desired: {n: 2, p: {a: 1}}
    expect: {patch: {n: 2, p: {a: 2, b: null}}}
---
scenario: a field with nothing to follow is dropped like any other
policy:
  kind: example.Thing
  fields: {c: {follows: "next.?src"}}
steps:
  - propose: a
    desired: {c: 1, n: 1}
  - propose: a
    desired: {n: 1}
    expect: {reasons: {c: DROPPED}}
---
scenario: a change whose follower may never be sent is a policy error
policy: {kind: k, fields: {ro: {follows: next.rw}}, rules: [{path: ro, mode: never}]}
target: {rw: M10, ro: M10, label: a}
steps:
  - {propose: a, desired: {rw: M30, label: b}, expect: {patch: {label: b}, reasons: {rw: POLICY_ERROR}}}
---
scenario: a follower goes with a value that was put back within the read lag
policy:
  kind: example.Cluster
  readLag: 30s
  fields:
    replicaSize: {follows: next.size}
target: {size: 2, replicaSize: 2}
steps:
  - propose: operator
    desired: {size: 3}
    expect: {patch: {size: 3, replicaSize: 3}}
  - propose: operator
    desired: {size: 2}
    write: unconfirmed
    expect: {patch: {size: 2, replicaSize: 2}}
  - outside: {replicaSize: 1}
  - propose: operator
    change: {label: new}
    expect: {patch: {label: new, replicaSize: 2}, reasons: {size: PENDING}}
---
scenario: a follower that is neither present nor declared is not added
policy: {kind: k, fields: {max: {follows: next.min}}}
target: {min: 1, max: 1}
steps:
  - {propose: b, desired: {max: 1}}
  - outside: {max: null}
  - {propose: a, desired: {min: 2}, expect: {patch: {min: 2}}}
