scenario: a manager that only added a key takes that out, and the object stays
policy: &policy {kind: core.ConfigMap, extends: builtin/core.ConfigMap}
target: {metadata: {name: shared}, data: {theirs: a, both: b}}
steps:
  - {propose: web, desired: {metadata: {name: shared}, data: {both: c, own: d}}, custody: {noContent: metadata}}
  - {propose: web, delete: true, expect: {target: {data: {theirs: a, both: c}}, warnings: [LEFT_BEHIND], says: data.theirs}}
  - {propose: web, delete: true, expect: {done: true}}
---
scenario: an adopted object goes once all its content is declared
policy: {kind: core.Service, extends: builtin/core.Service}
target:
  metadata: {name: web, labels: {by: helm}}
  spec: {clusterIP: 10.0.0.9, clusterIPs: [10.0.0.9], type: ClusterIP, ports: [{port: 80, protocol: TCP, targetPort: 80}]}
  status: {loadBalancer: {}}
steps:
  - {propose: web, desired: {spec: {ports: [{port: 80}]}}, custody: {noContent: metadata}}
  - {propose: web, delete: true, expect: {outcome: DELETE}}
---
scenario: its creator, its controller and an explicit wish each delete what others have added to
policy: {kind: k}
steps:
  - {propose: a, desired: {own: 1}, custody: {}}
  - {outside: {theirs: 1}}
  - {propose: a, delete: true, expect: {outcome: DELETE}}
  - {replace: {theirs: 1}}
  - {propose: a, custody: {controller: true}}
  - {propose: a, delete: true, expect: {outcome: DELETE}}
  - {replace: {theirs: 1}}
  - {propose: a, delete: true, custody: {deleteShared: true}, expect: {outcome: DELETE}}
---
scenario: a creation that was lost does not make its manager the creator of what someone else makes
policy: {kind: k}
steps:
  - {propose: a, desired: {own: 1}, custody: {}, write: lost}
  - {replace: {theirs: 1}}
  - {propose: a}
  - {propose: a, delete: true, expect: {outcome: UPDATE, target: {own: null, theirs: 1}}}
---
scenario: an object that another deployer has since taken over stays whole
policy: {kind: core.ConfigMap, extends: builtin/core.ConfigMap}
steps:
  - {propose: web, desired: {data: {a: b}}, custody: {noContent: metadata, deployers: helm}}
  - outside:
      metadata.managedFields: [{manager: helm, operation: Update, time: "2030-01-07T12:00:05Z", fieldsV1: {"f:metadata": {}}}]
  - {propose: web, delete: true, expect: {done: true, target: {data: {a: b}}, says: helm has written}}
---
scenario: a creator strips nothing for the sake of somebody's label, or that the rest needs
policy: {kind: k, fields: {selector: {required: true}}}
steps:
  - {propose: a, desired: {rules: [allow]}, custody: {noContent: metadata}}
  - {propose: b, desired: {metadata: {team: b}}}
  - {propose: a, delete: true, expect: {done: true, patch: null, says: b declares part}}
  - {propose: b, desired: {more: 1}}
  - {propose: c, desired: {selector: web, extra: 1}, custody: {}}
  - {propose: c, delete: true, expect: {done: true, patch: null}}
---
scenario: an object goes with the last set that has it
policy: {kind: k}
steps:
  - {propose: web, desired: {a: 1}, custody: {set: staging}}
  - {propose: web, custody: {set: prod}}
  - {propose: web, delete: true, custody: {set: staging}, expect: {done: true, patch: null, says: prod}}
  - {propose: web, delete: true, custody: {set: prod}, expect: {outcome: DELETE}}
---
scenario: a first proposal drops what the last manifest had and it lacks
policy: {kind: k}
target: {a: 1, b: 2, c: 3, old: 4, edited: 9, theirs: 5}
steps:
  - propose: web
    desired: {a: 1, b: 7, c: 3}
    custody: {previous: {a: 1, b: 2, c: 3, old: 4, edited: 5}}
    expect: {patch: {b: 7, old: null}, reasons: {edited: RELEASED}}
---
scenario: an add-on does not inherit the last manifest, and is told what that has set
policy: {kind: k}
target:
  a: 1
  b: 2
  metadata: {managedFields: [{manager: kubectl, operation: Apply, time: "2030-01-01T00:00:00Z", fieldsV1: {"f:a": {}, "f:b": {}}}]}
steps:
  - propose: addon
    desired: {a: 5, own: 1}
    custody: {previous: {a: 1, b: 2}, noContent: metadata}
    expect: {patch: {a: 5, own: 1}, warnings: [UNDECLARED], says: "stays: b."}
  - {propose: addon, expect: {warnings: []}}
---
scenario: one key in common does not make an add-on a successor
policy: {kind: k}
target: {region: eu, theirs: x}
steps:
  - {propose: addon, desired: {region: eu, own: z}, custody: {previous: {region: eu, theirs: x}}, expect: {patch: {own: z}}}
---
scenario: an object without content is not the own of whoever has put a label on it
policy: {kind: k}
target: {metadata: {name: team}}
steps:
  - {propose: mesh, desired: {metadata: {name: team, labels: {mesh: "on"}}}, custody: {noContent: metadata, bookkeeping: metadata.name}}
  - {propose: mesh, delete: true, expect: {target: {metadata: {name: team}}, says: has only added}}
---
scenario: a shareable object stays for what others have put in it, although this manager created it
policy: {kind: k}
steps:
  - {propose: a, desired: {data: {own: 1}}, custody: {noContent: metadata, shareable: true}}
  - {outside: {data.theirs: 2}}
  - {propose: a, delete: true, expect: {target: {data: {theirs: 2}}}}
---
scenario: a shareable object that has only its creator's content is deleted
policy: {kind: k}
steps:
  - {propose: a, desired: {data: {own: 1}}, custody: {noContent: metadata, shareable: true}}
  - {outside: {metadata.note: x}}
  - {propose: a, delete: true, expect: {outcome: DELETE}}
