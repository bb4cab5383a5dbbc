scenario: a selector that cannot change keeps the template's labels with it
policy: {kind: apps.Deployment, extends: builtin/apps.Deployment}
steps:
  - propose: operator
    desired: {spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "web:1"}]}}}}
  - propose: operator
    desired: {spec: {selector: {matchLabels: {app: shop}}, template: {metadata: {labels: {app: shop}}, spec: {containers: [{name: app, image: "web:2"}]}}}}
    expect: {reasons: {spec.selector: NEEDS_REPLACEMENT}, target: {spec.template.metadata.labels.app: web}}
---
scenario: a value that was left for another manager goes when that one drops it too
target: {data: {other: "1"}}
steps:
  - {propose: first, desired: {data: {x: a}}}
  - {propose: second, desired: {data: {x: b}}, expect: {outcome: BLOCKED}}
  - {propose: first, leave: true}
  - {propose: second, desired: {data: {y: b}}, expect: {target: {data: {other: "1", y: b}}}}
---
scenario: a value that was left for two others goes with the last of them
target: {data: {other: "1"}}
steps:
  - {propose: first, desired: {data: {x: a}}}
  - {propose: second, desired: {data: {x: b}}}
  - {propose: third, desired: {data: {x: c}}}
  - {propose: first, leave: true}
  - {propose: second, leave: true, expect: {target: {data.x: a}}}
  - {propose: third, leave: true, expect: {target: {data: {other: "1"}}}}
---
scenario: a value that was left for another manager stays if someone has changed it since
target: {data: {other: "1"}}
steps:
  - {propose: first, desired: {data: {x: a}}}
  - {propose: second, desired: {data: {x: b}}}
  - {propose: first, leave: true}
  - {outside: {data.x: by-hand}}
  - {propose: second, leave: true, expect: {target: {data.x: by-hand}}}
---
scenario: a value that its manager would have kept is not another's to remove
policy: {kind: k, rules: [{path: data.x, when: manager == "first", onDrop: keep}]}
target: {data: {other: "1"}}
steps:
  - {propose: first, desired: {data: {x: a}}}
  - {propose: second, desired: {data: {x: b}}}
  - {propose: first, leave: true}
  - {propose: second, leave: true, expect: {target: {data.x: a}}}
