scenario: an add-on that leaves takes its variable, not the container that Helm made
policy: {kind: apps.Deployment, extends: builtin/apps.Deployment}
target: {spec: {template: {spec: {containers: [{name: web, image: "web:1"}, {name: proxy, image: "proxy:1"}]}}}}
steps:
  - {propose: addon, desired: {spec: {template: {spec: {containers: [{name: web, env: [{name: TRACE, value: "1"}]}]}}}}}
  - propose: addon
    leave: true
    expect: {target: {spec.template.spec.containers: [{name: web, image: "web:1"}, {name: proxy, image: "proxy:1"}]}}
---
scenario: withdrawing one member leaves the member that was there before
source: github.com/hashicorp/terraform-provider-google/issues/7073, taken one step further
policy:
  kind: gcp.IamPolicy
  fields: {bindings: {keys: [role]}, "bindings[*].members": {list: set}}
target: {bindings: [{role: agent, members: [platform]}]}
steps:
  - {propose: terraform, desired: {bindings: [{role: agent, members: [mine]}]}}
  - {propose: terraform, desired: {}, expect: {target: {bindings: [{role: agent, members: [platform]}]}}}
---
scenario: a binding that only groups members stays for the one that an outsider added
policy:
  kind: gcp.IamPolicy
  fields: {bindings: {keys: [role]}, "bindings[*].members": {list: set}}
target: {}
steps:
  - {propose: terraform, desired: {bindings: [{role: agent, members: [mine]}]}}
  - {outside: {"bindings[0].members": [mine, platform]}}
  - {propose: terraform, desired: {}, expect: {target: {bindings: [{role: agent, members: [platform]}]}}}
---
scenario: a binding goes with its last member
policy:
  kind: gcp.IamPolicy
  fields: {bindings: {keys: [role]}, "bindings[*].members": {list: set}}
target: {}
steps:
  - {propose: terraform, desired: {bindings: [{role: agent, members: [mine]}]}}
  - {propose: terraform, desired: {}, expect: {target: {"bindings[0]": null}}}
---
scenario: a container taken over from Helm still goes, with the server's defaults
policy: {kind: apps.Deployment, extends: builtin/apps.Deployment}
target:
  spec:
    template:
      spec:
        containers:
          - {name: web, image: "web:1"}
          - name: proxy
            image: "proxy:1"
            imagePullPolicy: IfNotPresent
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
            resources: {}
steps:
  - {propose: deploy, desired: {spec: {template: {spec: {containers: [{name: web, image: "web:1"}, {name: proxy, image: "proxy:1"}]}}}}}
  - propose: deploy
    desired: {spec: {template: {spec: {containers: [{name: web, image: "web:1"}]}}}}
    expect: {target: {spec.template.spec.containers: [{name: web, image: "web:1"}]}}
---
scenario: a container goes with what was injected into it, when its maker drops it
policy: {kind: apps.Deployment, extends: builtin/apps.Deployment}
target: {spec: {template: {spec: {containers: [{name: web, image: "web:1"}]}}}}
steps:
  - {propose: mesh, desired: {spec: {template: {spec: {containers: [{name: proxy, image: "proxy:1"}]}}}}}
  - {outside: {"spec.template.spec.containers[1].env": [{name: REGION, value: north}]}}
  - {propose: mesh, leave: true, expect: {target: {spec.template.spec.containers: [{name: web, image: "web:1"}]}}}
---
scenario: a container that somebody added to is never left without its image
policy: {kind: apps.Deployment, extends: builtin/apps.Deployment}
target: {spec: {template: {spec: {containers: [{name: web, image: "web:1"}, {name: proxy, image: "proxy:1", env: [{name: DEBUG, value: "1"}]}]}}}}
steps:
  - {propose: deploy, desired: {spec: {template: {spec: {containers: [{name: web, image: "web:1"}, {name: proxy, image: "proxy:1"}]}}}}}
  - propose: deploy
    desired: {spec: {template: {spec: {containers: [{name: web, image: "web:2"}]}}}}
    expect: {says: proxy, target: {"spec.template.spec.containers[0].image": "web:2", "spec.template.spec.containers[1].image": "proxy:1"}}
---
scenario: what came back with the write that made an item does not keep it
policy: {kind: k, fields: {peers: {keys: [name]}}}
target: {}
steps:
  - {propose: op, desired: {peers: [{name: a}, {name: b}]}, stored: {"peers[0].id": 7, "peers[1].id": 8}}
  - {outside: {"peers[1].id": 9}}
  - {propose: op, desired: {}, expect: {target: {peers: [{name: b, id: 9}]}, warnings: [LEFT_BEHIND], says: 'peers[name="b"].id'}}
---
scenario: what was in an adopted item before a write did not come back with it
policy: {kind: k, fields: {peers: {keys: [name]}}}
target: {peers: [{name: a, theirs: 1}, {name: b}]}
steps:
  - {propose: op, desired: {peers: [{name: a, tls: true}, {name: b, tls: true}]}, stored: {"peers[1].cipher": aes}}
  - {propose: op, desired: {}, expect: {target: {peers: [{name: a, theirs: 1}]}}}
---
scenario: a rule on the item takes it whole, and one on the list does not
policy:
  kind: k
  fields: {a: {keys: [name]}, b: {keys: [name]}}
  rules: [{path: ["a[*]", b], onDrop: remove}]
target: {a: [{name: x, theirs: 1}], b: [{name: x, theirs: 1}]}
steps:
  - {propose: op, desired: {a: [{name: x, own: 1}], b: [{name: x, own: 1}]}}
  - {propose: op, desired: {}, expect: {target: {a: null, b: [{name: x, theirs: 1}]}}}
---
scenario: a backend that was adopted goes with what was tuned in it
policy: {kind: gce.BackendService, extends: builtin/gce.BackendService}
target: {name: web, backends: [{group: a, capacityScaler: 0.5}, {group: b}]}
steps:
  - {propose: autoneg, desired: {backends: [{group: a}]}}
  - {propose: autoneg, leave: true, expect: {target: {backends: [{group: b}]}}}
---
scenario: an add-on's setting goes from a probe that Helm made, and the probe stays
policy: {kind: apps.Deployment, extends: builtin/apps.Deployment}
target: {spec: {template: {spec: {containers: [{name: web, image: "web:1", livenessProbe: {httpGet: {port: 80}, periodSeconds: 10}}]}}}}
steps:
  - {propose: addon, desired: {spec: {template: {spec: {containers: [{name: web, livenessProbe: {initialDelaySeconds: 30}}]}}}}}
  - propose: addon
    leave: true
    expect:
      target: {spec.template.spec.containers: [{name: web, image: "web:1", livenessProbe: {httpGet: {port: 80}, periodSeconds: 10}}]}
---
scenario: a container keeps its image while another manager declares something in it
policy: {kind: apps.Deployment, extends: builtin/apps.Deployment}
target: {spec: {template: {spec: {containers: [{name: web, image: "web:1"}]}}}}
steps:
  - {propose: mesh, desired: {spec: {template: {spec: {containers: [{name: proxy, image: "proxy:1"}]}}}}}
  - {propose: tracing, desired: {spec: {template: {spec: {containers: [{name: proxy, workingDir: /run}]}}}}}
  - propose: mesh
    leave: true
    expect: {done: true, warnings: [LEFT_BEHIND], target: {"spec.template.spec.containers[1].image": "proxy:1"}}
---
scenario: an undeclared secret that live does not show keeps its item
policy: {kind: k, fields: {users: {keys: [name]}, "users[*].password": {writeOnly: true}}, format: jsonPatch}
target: {users: [{name: app}]}
steps:
  - {propose: admin, edit: true, desired: {users: [{name: app, password: made-up-1}]}, stored: {"users[0].password": null}}
  - {propose: op, desired: {users: [{name: app, role: reader}]}}
  - {propose: op, desired: {}, expect: {target: {users: [{name: app}]}}}
---
scenario: what an edit put in an item is not the target's own
policy: {kind: k, fields: {peers: {keys: [name]}}}
target: {peers: [{name: a}]}
steps:
  - {propose: op, desired: {peers: [{name: a}]}}
  - {propose: alice, edit: true, desired: {peers: [{name: a, note: mine}]}}
  - {propose: op, desired: {}, expect: {target: {peers: [{name: a, note: mine}]}}}
