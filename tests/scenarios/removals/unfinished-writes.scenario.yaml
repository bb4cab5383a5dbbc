scenario: a tag whose removal has not landed is not mistaken for someone else's
source: https://github.com/kubernetes-sigs/cluster-api-provider-azure/pull/4154
policy: {kind: azure.ManagedCluster, inFlightFor: 15m}
steps:
  - propose: capz
    desired: {tags: {project: shop, trial: spring}}
    expect: {outcome: CREATE}
  - propose: capz
    change: {tags.trial: null}
    write: accepted
    expect: {outcome: UPDATE, patch: {tags: {trial: null}}, reasons: {tags.trial: DROPPED}}
  - outside: {tags.costCentre: platform}
  - propose: capz
    expect: {outcome: WAIT, reasons: {tags.trial: PENDING}}
  - wait: 16m
  - propose: capz
    expect:
      outcome: UPDATE
      patch: {tags: {trial: null}}
      reasons: {tags.trial: DROPPED}
      target: {tags: {project: shop, costCentre: platform}}
---
scenario: a field dropped while its write is in flight is removed once that write lands
policy: {kind: azure.ManagedCluster}
target: {tags: {project: shop}}
steps:
  - propose: capz
    desired: {tags: {trial: spring}}
    write: accepted
  - propose: capz
    desired: {}
    expect: {outcome: WAIT, reasons: {tags.trial: PENDING}, requeueAfter: 15m}
  - outside: {tags.trial: spring}
  - propose: capz
    expect: {patch: {tags: {trial: null}}, reasons: {tags.trial: DROPPED}}
---
scenario: a removal is repeated after a failed and a lost write, and forgotten once it is seen
policy: {kind: ec2.Instance}
steps:
  - propose: operator
    desired: {tags: {project: shop, trial: spring}}
  - propose: operator
    change: {tags.trial: null}
    write: failed
    expect: {patch: {tags: {trial: null}}}
  - propose: operator
    write: lost
    expect: {patch: {tags: {trial: null}}, reasons: {tags.trial: DROPPED}}
  - propose: operator
    write: unconfirmed
    expect: {patch: {tags: {trial: null}}, reasons: {tags.trial: DROPPED}}
  - propose: operator
    expect: {outcome: NO_CHANGE}
  # The same value, but now it is someone else's.
  - outside: {tags.trial: spring}
  - propose: operator
    expect: {outcome: NO_CHANGE, target: {tags.trial: spring}}
---
scenario: a lost item that is taken back is not removed when someone else adds it
policy: {kind: k, fields: {ips: {list: set}}}
target: {ips: [a]}
steps:
  - {propose: x, desired: {ips: [b]}, write: lost}
  - {propose: x, desired: {}, expect: {outcome: NO_CHANGE}}
  - outside: {ips: [a, b]}
  - {propose: x, expect: {outcome: NO_CHANGE}}
---
scenario: a field dropped after a lost change is still removed
target: {name: n}
steps:
  - {propose: x, desired: {ttl: 1}}
  - {propose: x, desired: {ttl: 2}, write: lost}
  - {propose: x, desired: {}, expect: {patch: {ttl: null}}}
---
scenario: an unconfirmed removal of an item is not repeated after it was seen
policy: {kind: k, fields: {l: {keys: [k]}}}
steps:
  - {propose: a, desired: {n: 1, l: [{k: a}, {k: b}]}}
  - {propose: a, desired: {n: 1, l: [{k: a}]}, write: unconfirmed}
  - {propose: b, desired: {x: 1}}
  - outside: {l: [{k: a}, {k: b}]}
  - {propose: a, expect: {outcome: NO_CHANGE}}
---
scenario: a drop is sent again after its accepted removal expires
target: {n: 1}
steps:
  - {propose: a, desired: {x: {y: 1}}}
  - {propose: a, desired: {}, write: accepted, expect: {patch: {x: null}}}
  - wait: 14m
  - {propose: a, expect: {outcome: WAIT, requeueAfter: 1m}}
  - wait: 2m
  - {propose: a, expect: {patch: {x: null}}}
---
scenario: a drop is not lost when the read lags behind an unconfirmed write
policy:
  kind: example.Thing
  readLag: 1m
target: {n: 1}
steps:
  - propose: m
    desired: {n: 1, a: 1}
    write: unconfirmed
  - propose: m
    desired: {n: 1}
    seen: {a: null}
  - wait: 2m
  - propose: m
    expect: {patch: {a: null}}
---
scenario: a field that is dropped while its own value is queued is removed afterwards
policy:
  kind: example.Thing
  fields: {v: {pending: "live.?q"}}
steps:
  - propose: m
    desired: {v: 1, n: 1}
  - propose: m
    change: {v: 2}
    stored: {v: 1, q: 2}
  - propose: m
    desired: {n: 1}
  - outside: {v: 2, q: null}
  - propose: m
    expect: {reasons: {v: DROPPED}}
