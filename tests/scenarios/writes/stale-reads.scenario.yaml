scenario: while reads lag only the value from before is stale
policy: {kind: iam.Role, readLag: 30s}
target: {maxSessionDuration: 3600}
steps:
  - propose: operator
    desired: {maxSessionDuration: 7200}
    expect: {patch: {maxSessionDuration: 7200}}
  - propose: operator
    seen: {maxSessionDuration: 3600}
    expect: {outcome: WAIT, reasons: {maxSessionDuration: PENDING}}
  - outside: {maxSessionDuration: 43200}
  - propose: operator
    expect: {outcome: UPDATE, patch: {maxSessionDuration: 7200}, reasons: {maxSessionDuration: DRIFT_REVERTED}}
---
scenario: reads that flip between new and old after a write cause no second write
source: https://github.com/ncecere/terraform-provider-litellm/issues/148
policy: {kind: litellm.Model, readLag: 30s}
target: {model_info: {base_model: small}}
steps:
  - propose: terraform
    desired: {model_info: {base_model: large}}
    expect: {outcome: UPDATE, patch: {model_info: {base_model: large}}}
  - propose: terraform
    expect: {outcome: NO_CHANGE}
  - propose: terraform
    seen: {model_info.base_model: small}
    expect: {outcome: WAIT, reasons: {model_info.base_model: PENDING}, requeueAfter: 30s}
  # Once the caches have had their time, the old value is drift like any other.
  - wait: 1m
  - outside: {model_info.base_model: small}
  - propose: terraform
    expect:
      outcome: UPDATE
      patch: {model_info: {base_model: large}}
      reasons: {model_info.base_model: DRIFT_REVERTED}
---
scenario: a stale read does not let one manager wipe out the item that another has just added
policy:
  kind: gce.BackendService
  readLag: 30s
  fields:
    backends: {keys: [group]}
target: {backends: [{group: a}]}
steps:
  - propose: cluster-b
    desired: {backends: [{group: b}]}
  - wait: 10s
  - propose: cluster-c
    desired: {backends: [{group: c}]}
    seen: {'backends[group="b"]': null}
    expect: {outcome: WAIT, reasons: {'backends[group="c"]': PENDING}, requeueAfter: 20s}
  - propose: cluster-c
    expect: {patch: {backends: [{group: a}, {group: b}, {group: c}]}}
---
scenario: a lagging read after a removal delays another manager's change to the set
policy: {kind: k, readLag: 30s, fields: {ips: {list: set}}}
target: {ips: [a, b]}
steps:
  - {propose: x, desired: {ips: [a, b]}}
  - wait: 1m
  - {propose: x, desired: {ips: [a]}, expect: {patch: {ips: [a]}}}
  - wait: 10s
  - {propose: y, desired: {ips: [c]}, seen: {ips: [a, b]}, expect: {outcome: WAIT, requeueAfter: 20s}}
  - {propose: y, expect: {patch: {ips: [a, c]}}}
---
scenario: a stale read does not bring back a queued value that was cancelled
policy: {kind: k, readLag: 1m, fields: {class: {pending: live.?queued}}}
target: {class: small, queued: large}
steps:
  - {propose: operator, desired: {class: small}, stored: {queued: null}, expect: {patch: {class: small}}}
  - {propose: operator, seen: {queued: large}, expect: {outcome: WAIT}}
  - propose: labeller
    desired: {team: shop}
    seen: {queued: large}
    expect: {document: {class: small, queued: large, team: shop}}
---
scenario: a read from before an object was filled does not show its removal as done
policy: {kind: k, readLag: 1m}
target: {}
steps:
  - {propose: a, edit: true, desired: {probe: {tcp: 80}}}
  - {propose: a, edit: true, desired: {}, remove: [probe], write: accepted}
  - {propose: labeller, desired: {team: shop}, seen: {probe: null}}
  - wait: 1m
  - {propose: labeller, expect: {document: {team: shop}}}
---
scenario: a read from between an object's removal and its return does not make later reads look stale
policy: {kind: k, readLag: 1m}
target: {probe: {tcp: 80}}
steps:
  - {propose: a, edit: true, desired: {}, remove: [probe]}
  - {propose: a, desired: {probe: {exec: check}}}
  - {propose: a, seen: {probe: null}, expect: {outcome: WAIT}}
  - {propose: labeller, desired: {team: shop}, expect: {document: {probe: {exec: check}, team: shop}}}
---
scenario: a read that still has a dropped field waits
policy: {kind: k, readLag: 1m}
steps:
  - {propose: a, desired: {debug: true}}
  - wait: 1h
  - {propose: a, desired: {}}
  - {propose: a, seen: {debug: true}, expect: {outcome: WAIT, reasons: {debug: PENDING}}}
