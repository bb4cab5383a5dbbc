scenario: a field that the target returns but refuses is left out of the full document
source: github.com/integrations/terraform-provider-github/issues/3420
policy: {kind: github.BranchProtection, fields: {contexts: {readOnly: true}}}
target: {admins: false, checks: [build], contexts: [build]}
steps:
  - {propose: terraform, desired: {admins: true}, expect: {patch: {admins: true}, document: {admins: true, checks: [build]}}}
---
scenario: a declared readOnly field is not sent, even on creation or under a rule
policy:
  kind: thing
  fields: {id: {readOnly: true}}
  rules: [{path: "**", mode: enforce}]
steps:
  - {propose: op, desired: {id: mine, size: 1}, expect: {patch: {size: 1}}}
  - {outside: {id: theirs}}
  - {propose: op, desired: {id: mine, size: 1}, expect: {patch: null, reasons: {id: NEVER_SENT}}}
---
scenario: a keyed list that is sent whole lacks what is readOnly in its items
policy: {kind: thing, fields: {rules: {keys: [name]}, "rules[*].hits": {readOnly: true}}}
target: {rules: [{name: a, port: 1, hits: 7}]}
steps:
  - propose: op
    desired: {rules: [{name: a, port: 2}, {name: b, port: 3, hits: 0}]}
    expect: {patch: {rules: [{name: a, port: 2}, {name: b, port: 3}]}}
  - {outside: {'rules[name="b"].hits': 4}}
  - {propose: op, desired: {rules: [{name: a, port: 2}]}, expect: {patch: {rules: [{name: a, port: 2}]}}}
---
scenario: what the target adds to an atomic value makes no difference, and is neither sent nor nulled
policy:
  kind: thing
  fields: {"users[*].id": {readOnly: true}, owner: {atomic: true}, owner.since: {readOnly: true}}
target: {users: [{name: a, id: 1}], owner: {name: a, since: 2020}}
steps:
  - {propose: op, desired: {users: [{name: a}], owner: {name: a}}, expect: {patch: null}}
  - propose: op
    desired: {users: [{name: a, id: 1}, {name: b}], owner: {name: b}}
    expect: {patch: {users: [{name: a}, {name: b}], owner: {name: b}}}
---
scenario: a list item that is readOnly is left out of its list
policy: {kind: thing, fields: {rules: {keys: [name]}, 'rules[name="builtin"]': {readOnly: true}}}
target: {rules: [{name: builtin, port: 1}]}
steps:
  - {propose: op, desired: {rules: [{name: a, port: 2}]}, expect: {patch: {rules: [{name: a, port: 2}]}}}
---
scenario: a member of a choice is replaced along with what the target has set in it
policy: {kind: thing, fields: {probe: {oneOf: [http, tcp]}, probe.http.resolved: {readOnly: true}}}
target: {probe: {http: {path: /x, resolved: r}}}
steps:
  - {propose: op, desired: {probe: {http: {path: /x}}}, expect: {patch: null}}
  - {propose: op, desired: {probe: {tcp: {port: 1}}}, expect: {patch: {probe: {http: null, tcp: {port: 1}}}}}
---
scenario: what the target has set in an object keeps it from no drop, prune or edit
policy:
  kind: thing
  fields: {"**.id": {readOnly: true}}
  rules: [{path: pruned, prune: true}]
target: {pruned: {old: {a: 1, id: 1}}, edited: {a: 1, id: 2}}
steps:
  - propose: op
    desired: {pruned: {}, dropped: {a: 1}}
    expect: {target: {pruned: {}, dropped: {a: 1}, edited: {a: 1, id: 2}}}
  - {outside: {dropped.id: 3}}
  - {propose: op, desired: {pruned: {}}, expect: {patch: {dropped: null}}}
  - {propose: person, edit: true, desired: {}, remove: [edited], expect: {patch: {edited: null}}}
