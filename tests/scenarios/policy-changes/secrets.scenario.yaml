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
