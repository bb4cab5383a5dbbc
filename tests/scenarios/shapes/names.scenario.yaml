scenario: a key with a dot is told the expression that it meant
policy: {kind: k, fields: {route: {keys: [destination.host]}}}
target: {route: []}
steps:
  - propose: op
    desired: {route: [{destination: {host: a}}]}
    expect: {outcome: BLOCKED, says: "keys: {host: value.destination.host}"}
---
scenario: an item whose key cannot be worked out is not sent
policy: {kind: k, fields: {route: {keys: {host: value.destination.host}}}}
target: {route: [{destination: {host: a}}]}
steps:
  - propose: op
    desired: {route: [{weight: 1}]}
    expect: {outcome: BLOCKED, says: cannot be worked out}
---
scenario: a write never turns an item into another
policy: {kind: k, fields: {route: {keys: {host: 'value.?host.orValue("default")'}}}}
target: {route: [{host: a, weight: 1}]}
steps:
  - propose: op
    desired: {route: [{host: a, weight: 2}]}
  - propose: alice
    edit: true
    force: true
    desired: {}
    remove: ['route[host="a"].host']
    expect: {outcome: BLOCKED, says: would not be those that name it}
---
scenario: a dropped field stays while its item is named by it
policy: {kind: k, fields: {users: {keys: {user: 'has(value.id) ? value.id : value.name'}}}}
steps:
  - {propose: op, desired: {users: [{id: a}]}}
  - {propose: other, desired: {users: [{name: a}]}}
  - outside: {'users[0].name': z}
  - propose: op
    desired: {}
    expect: {outcome: NO_CHANGE, says: a key of its item is worked out from it}
---
scenario: a hold names an item by its computed key
policy: {kind: k, fields: {args: {keys: {flag: 'value.split("=")[0]'}}}}
target: {args: [--level=info, --port=80]}
steps:
  - {hold: alice, paths: ['args[flag="--level"]'], for: 1h}
  - propose: op
    desired: {args: [--level=debug, --port=81]}
    expect: {patch: {args: [--level=info, --port=81]}, reasons: {'args[flag="--level"]': HELD}}
---
scenario: a hold and a secret cover a caseless member in any spelling
policy: {kind: k, fields: {headers: {members: caseless}, headers.authorization: {sensitive: true}}}
target: {headers: {X-Team: a, Authorization: first-example}}
steps:
  - {hold: alice, paths: [headers.x-team], for: 1h}
  - propose: op
    desired: {headers: {X-TEAM: b, AUTHORIZATION: second-example}}
    expect: {patch: {headers: {Authorization: second-example}}, hides: [first-example, second-example]}
---
scenario: a caseless member of an atomic object is not cleared beside its new value
policy: {kind: k, fields: {limits: {atomic: true, members: caseless}, limits.cpu: {clearWith: 0}}}
target: {limits: {cpu: 1}}
steps:
  - propose: op
    desired: {limits: {CPU: 2}}
    expect: {patch: {limits: {cpu: 2}}}
---
scenario: a hold and a release reach a field through its alias
policy: {kind: k, fields: {old: {aliasOf: new}}}
target: {new: {a: 1, b: 1}}
steps:
  - {hold: alice, paths: [old.a], for: 1h}
  - propose: op
    desired: {old: {a: 2, b: 2}}
    expect: {patch: {new: {b: 2}}, reasons: {new.a: HELD}}
  - {release: op, paths: [old.b]}
  - propose: other
    desired: {new: {b: 3}}
    expect: {patch: {new: {b: 3}}}
---
scenario: a null in a string that comes through an alias is no field
policy: {kind: k, fields: {old: {aliasOf: conf}, conf: {text: json, nullable: false}}}
target: {conf: '{"a":1}'}
steps:
  - propose: op
    desired: {old: '{"a":1,"b":null}'}
    expect: {outcome: NO_CHANGE}
