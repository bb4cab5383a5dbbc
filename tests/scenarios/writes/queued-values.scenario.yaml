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
