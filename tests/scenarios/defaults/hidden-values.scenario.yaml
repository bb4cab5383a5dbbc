scenario: a hidden value in flight makes nobody wait, and is not stored in the clear
policy: {kind: k, fields: {token: {hidden: true}}}
target: {token: made-up-1, size: 1}
steps:
  - {propose: a, desired: {token: made-up-2}, write: accepted, expect: {hides: [made-up-1, made-up-2]}}
  - {propose: b, desired: {size: 2}, expect: {document: {token: made-up-2, size: 2}, hides: [made-up-2]}}
---
scenario: nor does one that a stale read misses, in the form that the target gave it
policy: {kind: k, readLag: 1m, fields: {token: {hidden: true}}}
target: {token: made-up-1, size: 1}
steps:
  - {propose: a, desired: {token: made-up-2}, stored: {token: MADE-UP-2}}
  - {propose: b, desired: {size: 2}, seen: {token: made-up-1}, expect: {document: {token: MADE-UP-2, size: 2}, hides: [MADE-UP-2]}}
---
scenario: a hidden value is restored
policy: {kind: k, fields: {token: {hidden: true}}, rules: [{path: token, onDrop: restore}]}
target: {token: made-up-1}
steps:
  - {propose: a, desired: {token: made-up-2}, expect: {hides: [made-up-1]}}
  - {propose: a, desired: {token: made-up-3}}
  - {propose: a, desired: {}, expect: {target: {token: made-up-1}, hides: [made-up-1]}}
---
scenario: a creation has the hidden value that another manager claims
policy: {kind: k, fields: {token: {hidden: true}}}
steps:
  - {propose: a, desired: {token: made-up-1}}
  - {propose: b, desired: {token: made-up-2, size: 1}}
  - {replace: null}
  - {propose: b, expect: {patch: {token: made-up-1, size: 1}, hides: [made-up-1, made-up-2]}}
---
scenario: a hidden value that nobody contested is not kept, so a rival's creation waits for its holder
policy: {kind: k, fields: {token: {hidden: true}}}
steps:
  - {propose: a, desired: {token: made-up-1}}
  - {replace: null}
  - {propose: b, desired: {token: made-up-2, size: 1}, expect: {outcome: BLOCKED, owners: {token: a}}}
  - {propose: a}
  - {propose: b, expect: {target: {token: made-up-1, size: 1}}}
---
scenario: a hidden file that a policy comes to divide keeps its last-applied values
policy: {kind: k, fields: {file: {hidden: true}}, rules: [{path: file, mode: onChange}]}
target: {}
steps:
  - {propose: a, desired: {file: '{"level":"made-up-1","old":"made-up-3"}'}}
  - policy: {kind: k, fields: {file: {hidden: true, text: json}}, rules: [{path: file, mode: onChange, onDrop: remove}]}
  - {propose: a, desired: {file: '{"level":"made-up-2"}'}, expect: {target: {file: '{"level":"made-up-2"}'}, hides: [made-up-1, made-up-2]}}
---
scenario: a policy reveals what its base hides, below the path that it names
policy:
  kind: apps.Deployment
  extends: builtin/apps.Deployment
  fields: {"spec.template.spec.containers[*].env": {hidden: false}}
steps:
  - propose: deploy
    desired: {spec: {template: {spec: {containers: [{name: web, args: [made-up-1], env: [{name: LEVEL, value: debug}]}]}}}}
    expect: {says: debug, hides: [made-up-1]}
---
scenario: a container that comes whole is shown without its hidden parts, even one typed as a number
policy: {kind: apps.Deployment, extends: builtin/apps.Deployment}
target: {spec: {template: {spec: {containers: []}}}}
steps:
  - observe: injector
    change:
      spec.template.spec.containers:
        - name: proxy
          command: [made-up-1]
          env: [{name: PIN, value: 90817263}]
          readinessProbe: {httpGet: {port: 80, httpHeaders: [{name: Authorization, value: made-up-2}]}}
    expect: {hides: [made-up-1, made-up-2, "90817263"], recorded: ['spec.template.spec.containers[name="proxy"]']}
---
scenario: in a custom resource, strings under a credential's name are hidden
policy: {kind: example.com.Database, extends: builtin/kubernetes.Object}
steps:
  - propose: op
    desired: {spec: {engine: postgres, tls: {privateKey: made-up-1}, credentials: {admin: [made-up-2], ttl: 3600}}}
    expect: {says: [postgres, "3600"], hides: [made-up-1, made-up-2]}
---
scenario: hidden items of a set stay out of paths
policy: {kind: k, fields: {tokens: {list: set, hidden: true}}}
steps:
  - {propose: op, desired: {tokens: [made-up-1]}, expect: {hides: [made-up-1]}}
---
scenario: in a custom resource, so are files, URLs with a user, variables in a map and a password typed as a number
policy: {kind: example.com.App, extends: builtin/kubernetes.Object}
steps:
  - propose: op
    desired:
      spec: {image: "web:1", values: "auth:\n  x: made-up-1\n", uri: "pg://u:made-up-2@h/d", env: {A: made-up-3}, db: {password: 90817263}}
    expect: {says: "web:1", hides: [made-up-1, made-up-2, made-up-3, "90817263"]}
---
scenario: a set's items leave its paths when a policy comes to hide them, and nothing counts as changed
policy: {kind: k, fields: {tokens: {list: set}}}
steps:
  - {propose: op, desired: {tokens: [made-up-1]}}
  - policy: {kind: k, fields: {tokens: {list: set, hidden: true}}}
  - {propose: op, expect: {outcome: NO_CHANGE, owners: {tokens: op}}}
  - {propose: op, desired: {tokens: [made-up-2]}, expect: {target: {tokens: [made-up-2]}, hides: [made-up-2]}}
---
scenario: a set that gains a hidden item and loses it again keeps what is declared
policy: {kind: k, fields: {hosts: {list: set, hidden: credentials}}}
steps:
  - {propose: op, desired: {hosts: [a]}}
  - {propose: op, desired: {hosts: [a, "pg://u:made-up-1@h"]}, expect: {target: {hosts: [a, "pg://u:made-up-1@h"]}, hides: [made-up-1]}}
  - {propose: op, expect: {outcome: NO_CHANGE}}
  - {propose: op, desired: {hosts: [a]}, expect: {target: {hosts: [a]}, hides: [made-up-1]}}
  - {propose: op, expect: {outcome: NO_CHANGE}}
---
scenario: a fight goes on showing when a policy comes to hide its field
policy: {kind: k, fight: {after: 1}}
target: {a: made-up-1, b: 1}
steps:
  - {observe: one, change: {a: made-up-2}}
  - {observe: two, change: {a: made-up-3}}
  - {observe: one, change: {a: made-up-2}}
  - {observe: two, change: {a: made-up-3}, expect: {fights: [a]}}
  - policy: {kind: k, fight: {after: 1}, fields: {a: {hidden: true}}}
  - {observe: three, change: {b: 2}, expect: {fights: [a]}}
