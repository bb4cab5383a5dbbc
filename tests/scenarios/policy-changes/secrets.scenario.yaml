scenario: an unrelated change of policy does not make a manager with a secret adopt again
policy:
  kind: k
  fields: {password: {sensitive: true}}
  rules: [{path: size, mode: onChange}]
target: {password: p1, size: 1}
steps:
  - {propose: a, desired: {password: p1}}
  - policy:
      kind: k
      fields: {password: {sensitive: true}, memory: {compare: quantity}}
      rules: [{path: size, mode: onChange}]
  - propose: a
    desired: {password: p1, size: 5}
    expect: {patch: {size: 5}}
---
scenario: a value that becomes sensitive is in no later answer or state
policy: {kind: k}
target: {}
steps:
  - {propose: a, desired: {password: first-value}}
  - policy: {kind: k, fields: {password: {sensitive: true}}}
  - {propose: a, expect: {outcome: NO_CHANGE}}
  - {propose: a, desired: {password: second-value}, expect: {patch: {password: second-value}, hides: [second-value]}}
---
scenario: a secret is still sent when it changes along with an unrelated part of the policy
policy: {kind: k, fields: {password: {writeOnly: true}}, rules: [{path: password, mode: onChange}]}
steps:
  - {propose: a, desired: {password: first-value}, stored: {password: null}}
  - policy: {kind: k, fields: {password: {writeOnly: true}, tags: {list: set}}, rules: [{path: password, mode: onChange}]}
  - {propose: a, desired: {password: second-value}, expect: {patch: {password: second-value}}}
---
scenario: an object that is joined around a secret is adopted, whatever is declared next
policy: {kind: k, fields: {auth.token: {sensitive: true}}, rules: [{path: auth, mode: onChange}]}
steps:
  - {propose: a, desired: {auth: {user: app, token: first-value}}}
  - outside: {auth.user: other}
  - policy: {kind: k, fields: {auth: {atomic: true}, auth.token: {sensitive: true}}, rules: [{path: auth, mode: onChange}]}
  - {propose: a, expect: {patch: null, warnings: [DISREGARDED]}}
