scenario: tidying a variable that was listed twice leaves one copy
source: https://github.com/kubernetes/kubernetes/issues/58477
policy:
  kind: core.Container
  fields:
    env: {keys: [name]}
steps:
  - propose: kubectl
    desired: {env: [{name: MODE, value: fast}, {name: MODE, value: fast}, {name: PORT, value: "80"}]}
    expect:
      outcome: CREATE
      patch: {env: [{name: MODE, value: fast}, {name: MODE, value: fast}, {name: PORT, value: "80"}]}
  - propose: kubectl
    desired: {env: [{name: MODE, value: fast}, {name: PORT, value: "80"}]}
    expect:
      outcome: UPDATE
      patch: {env: [{name: MODE, value: fast}, {name: PORT, value: "80"}]}
      reasons: {'env[name="MODE"][#2]': DROPPED}
  - propose: kubectl
    expect: {outcome: NO_CHANGE}
  - propose: kubectl
    desired: {env: [{name: PORT, value: "80"}]}
    expect:
      outcome: UPDATE
      patch: {env: [{name: PORT, value: "80"}]}
      reasons: {'env[name="MODE"]': DROPPED}
---
scenario: items with the same key are told apart by their place
policy:
  kind: core.Container
  fields:
    env: {keys: [name]}
steps:
  - propose: helm
    desired: {env: [{name: MODE, value: safe}]}
  - propose: helm
    desired: {env: [{name: MODE, value: safe}, {name: MODE, value: fast}]}
    expect: {outcome: UPDATE, reasons: {'env[name="MODE"][#2]': CREATED}}
  - outside: {'env[1].value': debug}
  - propose: helm
    expect:
      patch: {env: [{name: MODE, value: safe}, {name: MODE, value: fast}]}
      reasons: {'env[name="MODE"].value': IN_SYNC, 'env[name="MODE"][#2].value': DRIFT_REVERTED}
  # Removing its own two would turn the stranger's third into the first.
  - outside: {env: [{name: MODE, value: safe}, {name: MODE, value: fast}, {name: MODE, value: trace}]}
  - propose: helm
    desired: {env: []}
    expect:
      outcome: NO_CHANGE
      reasons: {'env[name="MODE"]': RELEASED, 'env[name="MODE"][#2]': RELEASED}
---
scenario: a repeated item is released when someone has added a later repeat
policy: {kind: k, fields: {env: {keys: [name]}}}
steps:
  - {propose: a, desired: {env: [{name: x, value: "1"}, {name: x, value: "2"}]}}
  - replace: {env: [{name: x, value: "1"}, {name: x, value: "2"}, {name: x, value: "3"}]}
  - {propose: a, desired: {env: [{name: x, value: "1"}]}, expect: {outcome: NO_CHANGE, reasons: {'env[name="x"][#2]': RELEASED}}}
---
scenario: a new order does not make an item pass another with the same key
policy:
  kind: example.Pod
  fields:
    env: {keys: [name], ordered: true}
target: {env: [{name: A, value: first}, {name: A, value: second}, {name: B}]}
steps:
  - propose: operator
    desired: {env: [{name: B}, {name: A, value: first}]}
    expect: {patch: {env: [{name: B}, {name: A, value: first}, {name: A, value: second}]}}
  - propose: operator
    expect: {outcome: NO_CHANGE}
---
scenario: a repeated key is added after the first even if the caller's order is blocked
policy:
  kind: example.Pod
  fields:
    env: {keys: [name], ordered: true}
target: {env: [{name: B}, {name: A, value: theirs}]}
steps:
  - propose: owner
    desired: {env: [{name: B}, {name: A, value: theirs}]}
  - propose: injector
    desired: {env: [{name: A}, {name: A, value: mine}, {name: B}]}
    expect:
      patch: {env: [{name: B}, {name: A, value: theirs}, {name: A, value: mine}]}
      reasons: {env: OWNED_BY_OTHER}
