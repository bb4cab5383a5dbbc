scenario: a rule binds only the writers that it names, and never its owner
policy:
  kind: k
  rules:
    - {path: size, owner: scaler, restrain: [helm, "system:ci"], because: it follows the load}
    - {path: tier, mode: initial}
    - {path: zone, owner: scaler, restrain: "*"}
target: {size: 5, tier: a, zone: x, image: one}
steps:
  - admit: helm
    change: {size: 2, tier: b, image: two}
    expect: {target: {size: 5, tier: b, image: two}, recorded: [tier, image], says: [size stays 5, it follows the load]}
  - {admit: script, user: "system:ci", change: {size: null}, expect: {target: {size: 5}, recorded: []}}
  - {admit: person, change: {size: 6, zone: y}, expect: {target: {size: 6, zone: x}}}
  - {admit: helm, user: scaler, change: {size: 7, zone: z}, expect: {target: {size: 7, zone: z}}}
  - {admit: helm, scale: true, change: {size: 8}, expect: {target: {size: 8}}}
---
scenario: a hold binds everyone but the user who has it, whatever name they give themselves
policy: {kind: k, rules: [{path: stamp, mode: never}]}
target: {size: 5, image: one, stamp: 1}
steps:
  - {hold: alice, paths: [size, stamp], for: 1h, because: outage}
  - {admit: kubectl, user: alice, change: {size: 6}, expect: {refused: false, recorded: [size]}}
  - admit: alice
    user: bob
    change: {size: 2, image: two}
    expect: {refused: true, target: {image: one}, says: "alice holds size until 2030-01-07T13:00:00Z: outage"}
  - {admit: scaler, scale: true, change: {size: 9}, expect: {refused: true}}
  - {admit: helm, change: {image: two, stamp: 2}, expect: {refused: false}}
  - {admit: helm, delete: true, expect: {refused: true}}
  - {wait: 1h}
  - {admit: helm, change: {size: 2}, expect: {refused: false}}
---
scenario: a hold inside an item keeps the item from going, but not others from coming or moving
policy: {kind: k, fields: {items: {keys: [name], ordered: true}}}
target: {items: [{name: a, image: one}, {name: b}]}
steps:
  - {hold: alice, paths: ["items[0].image"], for: 1h}
  - {admit: helm, change: {items: [{name: b}]}, expect: {refused: true}}
  - {admit: helm, change: {'items[name="c"]': {image: x}}, expect: {refused: false}}
  - {admit: helm, change: {items: [{name: b}, {name: a, image: one}]}, expect: {refused: false}}
  - {admit: helm, change: {'items[name="a"].image': two}, expect: {refused: true}}
---
scenario: under onChange a writer gets through once with each new value
policy: {kind: k, fight: {after: 2}, rules: [{path: size, owner: one, others: onChange, restrain: two}]}
target: {size: 0}
steps:
  - {observe: two, change: {size: 7}}
  - {admit: two, change: {size: 2}, expect: {target: {size: 2}}}
  - {admit: one, change: {size: 1}}
  - {admit: two, change: {size: 2}, expect: {target: {size: 1}, says: what one set stands}}
  - {admit: two, change: {size: 2}, expect: {target: {size: 1}, fights: []}}
  - {admit: two, change: {size: 3}, expect: {target: {size: 3}}}
  - {admit: two, change: {size: 2}, expect: {target: {size: 2}}}
---
scenario: a value that was kept stays its writer's, although the target credits it to the other
policy:
  kind: k
  attribution: managedFields
  rules: [{path: size, when: 'writer == "person"', mode: initial, restrain: helm}]
target: {size: 5, image: one, metadata: {managedFields: [{manager: person, fieldsV1: {"f:size": {}}}]}}
steps:
  - admit: helm
    change: {size: 2, image: two, "metadata.managedFields[0].manager": helm}
    expect: {target: {size: 5, "metadata.managedFields[0].manager": helm}}
  - {admit: helm, change: {size: 2}, expect: {target: {size: 5}}}
---
scenario: a limit keeps what moves the wrong way, and passes what cannot be ordered
policy:
  kind: k
  fields: {disk: {compare: quantity}}
  rules: [{path: disk, mode: atLeast, restrain: helm}, {path: cap, mode: atMost, restrain: helm}]
target: {disk: 10Gi, cap: 5}
steps:
  - {admit: helm, change: {disk: 900Mi, cap: 6}, expect: {target: {disk: 10Gi, cap: 5}, says: [only raise, only lower]}}
  - {admit: helm, change: {disk: 1Ti, cap: 4}, expect: {target: {disk: 1Ti, cap: 4}}}
  - {admit: helm, change: {disk: much, cap: null}, expect: {target: {disk: much, cap: 4}}}
---
scenario: what is kept comes back in its place, also inside a string, and no secret shows
policy:
  kind: k
  fields: {items: {keys: [name]}, config: {text: json}, key: {sensitive: true}}
  rules: [{path: [items, config.a, key, extra], mode: initial, restrain: helm}]
target: {items: [{name: a}, {name: b, w: 1}, {name: c}], config: '{"a":1,"b":1}', key: hunter-old}
steps:
  - admit: helm
    change: {items: [{name: a}, {name: c}, {name: d}], config: '{"a":2,"b":2}', key: hunter-new, extra.inner: 1}
    expect:
      target:
        items: [{name: a}, {name: b, w: 1}, {name: c}, {name: d}]
        config: '{"a":1,"b":2}'
        key: hunter-old
        extra: null
      hides: hunter
---
scenario: a condition that fails lets the write pass, unless it is held
policy: {kind: k, rules: [{path: size, when: context.missing, mode: initial, restrain: "*"}]}
target: {size: 5}
steps:
  - {admit: helm, change: {size: 2}, expect: {target: {size: 2}, says: passes unchecked}}
  - {hold: alice, for: 1h}
  - {admit: helm, change: {size: 3}, expect: {refused: true}}
---
scenario: a claimed field passes, with the hold that would protect the change
target: {size: 1}
steps:
  - {propose: operator, desired: {size: 1}}
  - admit: kubectl
    user: alice
    change: {size: 2}
    expect: {target: {size: 2}, says: [operator claims size, hold example example --as alice --path size --for 1h]}
---
scenario: a patch from the broker passes with what the target adds, but only from the version that it was made for
policy: {kind: k, versionField: version}
target: {version: "7", ports: [], size: 1}
steps:
  - {hold: operator, for: 1h}
  - {propose: operator, desired: {ports: [{port: 80}], size: 2}, write: lost}
  - {admit: client, user: account, change: {size: 2}, expect: {refused: true}}
  - {admit: client, user: account, change: {ports: [{port: 80, protocol: TCP}], size: 2, sidecar: x}, expect: {refused: false}}
  - {propose: operator, desired: {size: 3}, write: lost}
  - {outside: {version: "20"}}
  - {admit: client, user: account, change: {size: 3}, expect: {refused: true}}
  - {propose: operator, write: lost}
  - {admit: client, user: account, change: {size: 3, ports: null}, expect: {refused: true}}
  - {admit: client, user: account, change: {size: 3}, expect: {refused: false}}
---
scenario: what the target adds to a manager's write is no outside change, also before the confirmation
policy: {kind: k, versionField: version}
target: {version: "7", type: a}
steps:
  - {propose: operator, desired: {type: b}, write: lost}
  - {observe: operator, change: {version: "8", type: b, port: 30001}, expect: {recorded: []}}
  - {observe: operator, change: {version: "9", port: 30002}, expect: {recorded: [port]}}
---
scenario: an amendment leaves every other string as its writer spelt it, readable or not
policy:
  kind: k
  fields: {first: {text: yaml}, second: {text: json}, third: {text: json}}
  rules: [{path: size, mode: initial, restrain: helm}]
target: {size: 5, first: "a: 1", second: "{}"}
steps:
  - admit: helm
    change: {size: 2, first: "# new\na:   2", second: "{broken", third: "{broken"}
    expect: {target: {size: 5, first: "# new\na:   2", second: "{broken", third: "{broken"}}
---
scenario: a hold on an item's place stays with that item when another is put there
policy: {kind: k, fields: {items: {keys: [name]}}}
target: {items: [{name: a, image: one}]}
steps:
  - {hold: alice, paths: ["items[0].image"], for: 1h}
  - {admit: helm, change: {items: [{name: new, image: x}, {name: a, image: one}]}, expect: {refused: false}}
  - {admit: helm, change: {'items[name="new"].image': y}, expect: {refused: false}}
  - {admit: helm, change: {'items[name="a"].image': two}, expect: {refused: true}}
---
scenario: no rule restrains a writer in what it holds
policy: {kind: k, rules: [{path: size, owner: scaler, restrain: kubectl}]}
target: {size: 5}
steps:
  - {admit: kubectl, user: alice, change: {size: 8}, expect: {target: {size: 5}}}
  - {hold: alice, paths: [size], for: 1h}
  - {admit: kubectl, user: alice, change: {size: 8}, expect: {target: {size: 8}}}
---
scenario: an early round keeps what a rule keeps and leaves a hold to the last, which only refuses
policy: {kind: k, rules: [{path: size, mode: initial, restrain: helm}]}
target: {size: 5, image: one, note: a}
steps:
  - {hold: alice, paths: [image], for: 1h}
  - {admit: helm, round: last, change: {image: two}, expect: {refused: true, says: alice holds}}
  - {admit: helm, round: last, reconciler: true, change: {image: two}, expect: {refused: true}}
  - {admit: helm, round: early, delete: true, expect: {refused: true}}
  - {admit: helm, round: early, change: {size: 2, image: two}, expect: {refused: false, target: {size: 5, image: two}}}
  - {admit: helm, round: last, change: {size: 2}, expect: {target: {size: 2}}}
