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
