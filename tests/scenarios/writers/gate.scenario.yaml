scenario: a reconciler's held field is kept, and the rest of its write goes on
target: {image: one, size: 1}
steps:
  - {hold: alice, paths: [image], for: 1h}
  - {admit: helm, change: {image: two, size: 2}, expect: {refused: true}}
  - {admit: flux, reconciler: true, change: {image: two, size: 2}, expect: {target: {image: one, size: 2}, says: The rest}}
  - {admit: flux, reconciler: true, delete: true, expect: {refused: true}}
  - {lift: alice}
  - {admit: flux, reconciler: true, change: {image: two}, expect: {target: {image: two}}}
---
scenario: a held item of a positional list does not move up
policy: {kind: k, fields: {args: {list: positional}}}
target: {args: [a, b, c]}
steps:
  - {hold: alice, paths: ["args[1]"], for: 1h}
  - {admit: flux, reconciler: true, change: {args: null}, expect: {refused: true}}
---
scenario: a hold binds an empty object
target: {selector: {}, size: 1}
steps:
  - {hold: alice, for: 1h}
  - {admit: helm, change: {selector: null}, expect: {refused: true}}
  - {admit: helm, change: {other: {}}, expect: {refused: true}}
---
scenario: a hold binds a field under its alias
policy: {kind: k, fields: {stringData: {aliasOf: data}}}
target: {data: {key: one}}
steps:
  - {hold: alice, paths: [data.key], for: 1h}
  - {admit: helm, change: {stringData.key: two}, expect: {refused: true}}
  - {admit: helm, change: {stringData.other: two}, expect: {refused: false}}
---
scenario: a rule that keeps a field anyway is no reason to refuse under a hold
policy: {kind: k, rules: [{path: size, owner: scaler, restrain: helm}]}
target: {size: 9, image: one}
steps:
  - {hold: alice, paths: [size], for: 1h}
  - {admit: helm, change: {size: 2, image: two}, expect: {target: {size: 9, image: two}}}
---
scenario: a kept size is raised with its minimum
policy: {kind: k, fields: {size: {range: {min: next.min}}}, rules: [{path: size, owner: scaler, restrain: helm}]}
target: {min: 1, size: 7}
steps:
  - {admit: helm, change: {min: 10, size: 10}, expect: {target: {min: 10, size: 10}}}
---
scenario: a write that cannot be made valid is refused
policy:
  kind: k
  fields: {size: {range: {min: next.min, live: reject}}}
  rules: [{path: size, owner: scaler, restrain: helm}]
target: {min: 1, size: 7}
steps:
  - {admit: helm, change: {min: 10, size: 10}, expect: {refused: true, says: would not be valid}}
---
scenario: an empty list, null and nothing are one wish
policy: {kind: k, fields: {rules: {missingMeans: []}}, rules: [{path: rules, mode: onChange, restrain: flux}]}
target: {name: admin}
steps:
  - {observe: aggregator, change: {rules: [read]}}
  - {admit: flux, change: {rules: []}, expect: {target: {rules: [read]}}}
  - {admit: flux, change: {rules: null}, expect: {target: {rules: [read]}}}
  - {admit: flux, change: {rules: []}, expect: {target: {rules: [read]}}}
  - {admit: flux, change: {rules: [own]}, expect: {target: {rules: [own]}}}
---
scenario: a reconciler's first dry run adopts, and no later one changes its last value
policy: {kind: k, rules: [{path: size, mode: onChange, restrain: flux}]}
target: {size: 9}
steps:
  - {admit: flux, reconciler: true, dryRun: true, change: {size: 2}, expect: {says: size stays 9}}
  - {admit: flux, reconciler: true, dryRun: true, change: {size: 3}, expect: {target: {size: 9}}}
  - {admit: flux, reconciler: true, change: {size: 3}, expect: {target: {size: 3}}}
---
scenario: a person's dry run leaves no trace
policy: {kind: k, rules: [{path: size, mode: onChange, restrain: kubectl}]}
target: {size: 9}
steps:
  - {admit: kubectl, dryRun: true, change: {size: 2}}
  - {admit: kubectl, change: {size: 3}, expect: {target: {size: 9}, says: first value}}
---
scenario: a write without a field manager gets the one that its user last had
policy: {kind: k, rules: [{path: size, mode: initial, restrain: helm}]}
target: {size: 9, image: one}
steps:
  - {admit: helm, user: ci, change: {image: two}}
  - {admit: null, user: ci, change: {size: null}, expect: {target: {size: 9}}}
  - {admit: null, user: alice, change: {size: 0}, expect: {target: {size: 0}}}
---
scenario: a value that was dropped and is asked for again is a change
policy: {kind: k, rules: [{path: size, mode: onChange, restrain: helm}]}
target: {size: 1}
steps:
  - {observe: helm, change: {size: 2}}
  - {observe: scaler, change: {size: 9}}
  - {admit: helm, change: {size: null}, expect: {target: {size: 9}}}
  - {admit: helm, change: {size: 2}, expect: {target: {size: 2}}}
---
scenario: what a writer asked of a resource ends with the resource
policy: {kind: k, rules: [{path: size, mode: onChange, restrain: helm}]}
target: {size: 1}
steps:
  - {observe: helm, uid: first, change: {size: 2}}
  - {observe: person, delete: true}
  - {observe: person, uid: second, change: {size: 5}, expect: {recorded: [size]}}
  - {admit: helm, change: {size: 3}, expect: {target: {size: 5}, says: first value}}
---
scenario: of two managers below one owner's name the first keeps its value, until the other forces
policy: {kind: k, rules: [{path: size, owner: autoneg}]}
target: {size: 0}
steps:
  - {propose: autoneg/web, desired: {size: 1}}
  - {outside: {size: 7}}
  - {propose: autoneg/api, desired: {size: 2}, expect: {reasons: {size: OWNED_BY_OTHER}}}
  - {propose: autoneg/web, expect: {patch: {size: 1}}}
  - {propose: autoneg/api, force: true, expect: {reasons: {size: TAKEN}}}
  - {propose: autoneg/web, expect: {patch: null}}
  - {propose: autoneg/api, expect: {patch: null}}
---
scenario: a writer that keeps leaving out what it never set does not remove it
policy: {kind: k, rules: [{path: rules, mode: onChange, restrain: flux}]}
steps:
  - {admit: flux, change: {name: admin}}
  - {observe: aggregator, change: {rules: [read]}}
  - {admit: flux, change: {rules: null}, expect: {target: {rules: [read]}}}
  - {admit: flux, change: {rules: null}, expect: {target: {rules: [read]}}}
  - {admit: flux, change: {rules: []}, expect: {target: {rules: []}}}
---
scenario: what its holder has deleted, nobody else creates again
target: {image: two}
steps:
  - {hold: alice, paths: [image], for: 1h}
  - {admit: helm, delete: true, expect: {refused: true, says: alice holds image}}
  - {admit: alice, delete: true, expect: {refused: false}}
  - {admit: flux, reconciler: true, change: {image: two}, expect: {refused: true}}
  - {admit: flux, reconciler: true, dryRun: true, change: {size: 1}, expect: {refused: false}}
  - {admit: alice, change: {image: one}, expect: {refused: false, target: {image: one}}}
---
scenario: an item that is to replace a held one waits with its removal
policy: {kind: k, fields: {containers: {keys: [name]}}}
target: {containers: [{name: web, image: one}], size: 1}
steps:
  - {hold: alice, paths: ['containers[name="web"].image'], for: 1h}
  - admit: flux
    reconciler: true
    change: {containers: [{name: app, image: two}], size: 2}
    expect: {target: {containers: [{name: web, image: one}], size: 2}}
  - admit: flux
    reconciler: true
    change: {containers: [{name: web, image: one}, {name: proxy, image: two}]}
    expect: {target: {containers: [{name: web, image: one}, {name: proxy, image: two}]}}
