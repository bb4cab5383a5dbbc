scenario: a queued value is no rewrite, so it is sent again if the queue loses it
policy:
  kind: rds.DBInstance
  fields:
    class: {pending: 'live.?queued.?class'}
target: {class: small}
steps:
  - propose: operator
    desired: {class: large}
    stored: {class: small, queued.class: large}
  - propose: operator
    expect: {outcome: WAIT, reasons: {class: PENDING}, warnings: []}
  - outside: {queued: null}
  - propose: operator
    expect: {outcome: UPDATE, patch: {class: large}}
---
scenario: a queued change is cancelled by asking for the live value again
policy:
  kind: rds.DBInstance
  fields:
    class: {pending: 'live.?queued.?class'}
target: {class: small}
steps:
  - propose: operator
    desired: {class: large}
    stored: {class: small, queued.class: large}
  - propose: operator
    change: {class: small}
    stored: {queued: null}
    expect: {outcome: UPDATE, patch: {class: small}}
  - propose: operator
    expect: {outcome: NO_CHANGE, warnings: []}
---
scenario: a queued class stays in the document of another manager
policy: {kind: k, fields: {class: {pending: 'live.?queue.?class'}}}
target: {class: s, days: 1}
steps:
  - {propose: a, desired: {class: l}, stored: {class: s, queue.class: l}}
  - {propose: a, expect: {outcome: WAIT, warnings: [], requeueAfter: 5m}}
  - {propose: b, desired: {class: s, days: 7}, expect: {patch: {days: 7}, reasons: {class: OWNED_BY_OTHER}, document: {class: l, days: 7, queue: {class: l}}}}
---
scenario: rewriting a list does not send the old value of a queued field
policy:
  kind: example.Database
  fields:
    nodes: {keys: [name]}
    "nodes[*].class": {pending: "item.?queuedClass"}
  rules: [{path: "nodes[*].class", mode: onChange}]
target: {nodes: [{name: main, class: small}]}
steps:
  - {propose: sizer, desired: {nodes: [{name: main, class: small}]}}
  - propose: sizer
    desired: {nodes: [{name: main, class: large}]}
    stored: {"nodes[0].class": small, "nodes[0].queuedClass": large}
  - propose: replicator
    desired: {nodes: [{name: copy}]}
    expect: {patch: {nodes: [{name: main, class: large, queuedClass: large}, {name: copy}]}}
