scenario: new keys for a list make nothing count as changed or dropped
policy:
  kind: core.Service
  fields:
    ports: {keys: [port]}
  rules:
    - {path: 'ports[*].weight', mode: onChange}
steps:
  - propose: operator
    desired: {ports: [{port: 53, protocol: UDP, weight: 1}, {port: 80, protocol: TCP, weight: 1}]}
  - outside: {'ports[port=53].weight': 7}
  - policy:
      kind: core.Service
      fields:
        ports: {keys: [port, protocol]}
      rules:
        - {path: 'ports[*].weight', mode: onChange}
  - propose: operator
    expect: {outcome: NO_CHANGE, reasons: {'ports[port=53,protocol="UDP"].weight': DRIFT_KEPT}}
  - propose: operator
    change: {'ports[port=80]': null}
    expect:
      patch: {ports: [{port: 53, protocol: UDP, weight: 7}]}
      reasons: {'ports[port=80,protocol="TCP"]': DROPPED}
---
scenario: an atomic list that becomes keyed keeps its drift, and its items can then be dropped
policy:
  kind: elbv2.Listener
  rules:
    - {path: targets, mode: onChange, onDrop: remove}
steps:
  - propose: pulumi
    desired: {targets: [{id: blue, weight: 100}, {id: green, weight: 0}]}
  - outside: {'targets[0].weight': 60}
  - policy:
      kind: elbv2.Listener
      fields:
        targets: {keys: [id]}
      rules:
        - {path: targets, mode: onChange, onDrop: remove}
  - propose: pulumi
    expect: {outcome: NO_CHANGE, reasons: {'targets[id="blue"].weight': DRIFT_KEPT}, warnings: []}
  - propose: pulumi
    change: {'targets[id="green"]': null}
    expect: {patch: {targets: [{id: blue, weight: 60}]}, reasons: {'targets[id="green"]': DROPPED}}
---
scenario: a list that becomes keyed during a write in flight sends nothing twice
policy: {kind: k}
target: {tags: [{k: a, v: "1"}]}
steps:
  - {propose: a, desired: {tags: [{k: a, v: "2"}, {k: b, v: "1"}]}, write: accepted}
  - policy: {kind: k, fields: {tags: {keys: [k]}}}
  - {propose: a, expect: {outcome: WAIT}}
  - outside: {tags: [{k: a, v: "2"}, {k: b, v: "1"}, {k: c, v: "1"}]}
  - {propose: a, expect: {outcome: NO_CHANGE}}
  - {propose: a, desired: {tags: [{k: a, v: "2"}]}, expect: {patch: {tags: [{k: a, v: "2"}, {k: c, v: "1"}]}}}
---
scenario: a drop delayed by a hold survives new keys for its list
policy: {kind: k, fields: {ports: {keys: [port]}}}
steps:
  - {propose: a, desired: {ports: [{port: 80, name: web}, {port: 22, name: ssh}]}}
  - {hold: oncall, paths: [ports], for: 1h}
  - {propose: a, desired: {ports: [{port: 80, name: web}]}, expect: {reasons: {'ports[port=22]': HELD}}}
  - policy: {kind: k, fields: {ports: {keys: [name]}}}
  - wait: 1h
  - {propose: a, expect: {patch: {ports: [{port: 80, name: web}]}}}
---
scenario: a hold on an item survives new keys for its list
policy: {kind: k, fields: {ports: {keys: [port]}}}
steps:
  - {propose: a, desired: {ports: [{port: 80, name: web, to: 1}]}}
  - {hold: oncall, paths: ['ports[port=80].to'], for: 1h}
  - outside: {'ports[0].to': 2}
  - policy: {kind: k, fields: {ports: {keys: [name]}}}
  - {propose: a, expect: {outcome: BLOCKED}}
---
scenario: a lost change survives new keys and is still sent under onChange
policy: {kind: k, fields: {l: {keys: [a]}}, rules: [{path: l, mode: onChange}]}
steps:
  - {propose: m, desired: {l: [{a: 1, b: x, v: 1, w: 1}]}}
  - outside: {'l[0].w': 9}
  - {propose: m, change: {'l[0].v': 2}, write: lost}
  - policy: {kind: k, fields: {l: {keys: [b]}}, rules: [{path: l, mode: onChange}]}
  - {propose: m, expect: {patch: {l: [{a: 1, b: x, v: 2, w: 9}]}}}
---
scenario: an item is not added twice when a field whose change was lost becomes a key
policy:
  kind: example.Thing
  fields: {l: {keys: [k]}}
steps:
  - propose: m
    desired: {l: [{k: 1, j: a}]}
  - propose: m
    desired: {l: [{k: 1, j: b}]}
    write: lost
  - policy: {kind: example.Thing, fields: {l: {keys: [k, j]}}}
  - propose: m
    expect: {patch: {l: [{k: 1, j: b}]}}
---
scenario: a drop whose patch was lost is still sent after a positional list gets keys
policy:
  kind: example.Thing
  fields: {l: {list: positional}}
steps:
  - propose: m
    desired: {l: [{k: 1}, {k: 2}]}
  - propose: m
    desired: {l: [{k: 2}]}
    write: lost
  - policy: {kind: example.Thing, fields: {l: {keys: [k]}}}
  - propose: m
    expect: {patch: {l: [{k: 2}]}}
---
scenario: a sensitive list that becomes keyed does not bring back a deleted item
policy:
  kind: example.Thing
  fields: {"l[*].s": {sensitive: true}}
  rules: [{path: l, mode: onChange}]
steps:
  - propose: m
    desired: {l: [{k: 1, s: a}, {k: 2, s: b}]}
  - outside: {l: [{k: 1, s: a}]}
  - policy: {kind: example.Thing, fields: {l: {keys: [k]}, "l[*].s": {sensitive: true}}, rules: [{path: l, mode: onChange}]}
  - propose: m
    expect: {patch: null}
---
scenario: an accepted edit still keeps its list from being rewritten after the keys change
policy:
  kind: example.Thing
  fields: {l: {keys: [k]}}
steps:
  - propose: m
    desired: {l: [{k: 1, j: 2, a: 1}]}
  - propose: c
    edit: true
    desired: {l: [{k: 1, b: 5}]}
    write: accepted
  - policy: {kind: example.Thing, fields: {l: {keys: [k, j]}}}
  - propose: m
    change: {"l[0].a": 2}
    expect: {outcome: WAIT}
---
scenario: a stale read after a change of a list's kind does not undo a write
policy: {kind: k, readLag: 1m, fields: {rules: {keys: [name]}}}
target: {rules: [{name: ssh, port: 22}]}
steps:
  - {propose: shop, desired: {rules: [{name: web}]}}
  - policy: {kind: k, readLag: 1m, fields: {rules: {list: positional}}}
  - propose: admin
    edit: true
    desired: {rules: [{port: 2222}]}
    seen: {"rules[1]": null}
    expect: {outcome: WAIT, requeueAfter: 1m}
---
scenario: a list waits for a write in flight to an item that has no name under its new keys
policy: {kind: k, fields: {rules: {list: positional}}}
target: {rules: [{name: ssh, port: 22}]}
steps:
  - {propose: cli, edit: true, desired: {rules: [{port: 2222}]}, write: accepted}
  - policy: {kind: k, fields: {rules: {keys: [name]}}}
  - {propose: shop, desired: {rules: [{name: web}]}, expect: {outcome: WAIT, requeueAfter: 15m}}
  - outside: {"rules[0].port": 2222}
  - wait: 15m
  - {propose: shop, expect: {patch: {rules: [{name: ssh, port: 2222}, {name: web}]}}}
---
scenario: a read from before a write does not undo it after the list was joined and split again
policy: {kind: k, readLag: 30s, fields: {items: {keys: [k]}}}
target: {items: []}
steps:
  - {propose: one, edit: true, desired: {items: [{k: 1}, {k: 2}]}}
  - policy: {kind: k, readLag: 30s}
  - {propose: two, desired: {name: a}, seen: {items: []}}
  - policy: {kind: k, readLag: 30s, fields: {items: {list: positional}}}
  - {propose: two, change: {items: [{k: 3}]}, seen: {items: []}, expect: {outcome: WAIT}}
