scenario: two controllers fill in different fields of the same subnet
source: https://github.com/kubernetes-sigs/cluster-api/issues/6320
policy:
  kind: capa.AWSCluster
  fields:
    network.subnets: {keys: [id]}
steps:
  - propose: topology
    desired: {network: {subnets: [{id: subnet-1, isPublic: false}]}}
    expect: {outcome: CREATE}
  - propose: capa
    desired: {network: {subnets: [{id: subnet-1, routeTableId: rtb-1}]}}
    expect:
      outcome: UPDATE
      patch: {network: {subnets: [{id: subnet-1, isPublic: false, routeTableId: rtb-1}]}}
  - propose: topology
    expect: {outcome: NO_CHANGE}
  - propose: topology
    change: {'network.subnets[id="subnet-1"].isPublic': true}
    expect:
      outcome: UPDATE
      patch: {network: {subnets: [{id: subnet-1, isPublic: true, routeTableId: rtb-1}]}}
      reasons: {'network.subnets[id="subnet-1"].isPublic': CHANGED}
  - propose: capa
    expect: {outcome: NO_CHANGE}
---
scenario: a mesh sidecar and its volume are not a reason to touch the pod
source: https://github.com/apecloud/kubeblocks/issues/9267
policy:
  kind: core.Pod
  fields:
    spec.containers: {keys: [name]}
    spec.volumes: {keys: [name]}
steps:
  - propose: database-operator
    desired: {spec: {containers: [{name: mysql, image: "mysql:8.0"}], volumes: [{name: data, emptyDir: {}}]}}
    stored:
      spec.containers[name="istio-proxy"]: {name: istio-proxy, image: "proxyv2:1"}
      spec.volumes[name="istio-envoy"]: {name: istio-envoy, emptyDir: {medium: Memory}}
    expect: {outcome: CREATE}
  - propose: database-operator
    expect: {outcome: NO_CHANGE, warnings: []}
  - propose: database-operator
    change: {'spec.containers[name="mysql"].image': "mysql:8.4"}
    expect:
      outcome: UPDATE
      patch: {spec: {containers: [{name: mysql, image: "mysql:8.4"}, {name: istio-proxy, image: "proxyv2:1"}]}}
      reasons: {'spec.containers[name="mysql"].image': CHANGED}
---
scenario: two managers share a nested list, and each takes only its own entries away
policy:
  kind: core.Pod
  fields:
    containers: {keys: [name]}
    containers[*].env: {keys: [name]}
steps:
  - propose: helm
    desired: {containers: [{name: web, image: "web:1", env: [{name: PORT, value: "80"}]}]}
  - propose: tracing
    desired: {containers: [{name: web, env: [{name: OTEL, value: collector}]}]}
    expect:
      patch: {containers: [{name: web, image: "web:1", env: [{name: PORT, value: "80"}, {name: OTEL, value: collector}]}]}
      reasons: {'containers[name="web"].env[name="OTEL"]': CREATED}
  - propose: helm
    change: {'containers[name="web"].env': null}
    expect:
      patch: {containers: [{name: web, image: "web:1", env: [{name: OTEL, value: collector}]}]}
      reasons: {'containers[name="web"].env[name="PORT"]': DROPPED}
  - propose: tracing
    desired: {}
    expect:
      patch: {containers: [{name: web, image: "web:1"}]}
      reasons: {'containers[name="web"]': RELEASED, 'containers[name="web"].env[name="OTEL"]': DROPPED}
---
scenario: changing one field of an item that someone deleted brings all of it back
policy:
  kind: grafana.Dashboard
  fields:
    panels: {keys: [id]}
  rules:
    - {path: panels, mode: onChange}
steps:
  - propose: provisioner
    desired: {panels: [{id: 1, title: Errors, width: 6}, {id: 2, title: Load, width: 6}]}
  - outside: {'panels[id=1]': null}
  - propose: provisioner
    change: {'panels[id=2].width': 12}
    expect: {patch: {panels: [{id: 2, title: Load, width: 12}]}}
  - propose: provisioner
    change: {'panels[id=1].title': Failures}
    expect:
      patch: {panels: [{id: 2, title: Load, width: 12}, {id: 1, title: Failures, width: 6}]}
---
scenario: an empty keyed list keeps the list when another manager drops its last item
policy: {kind: k, fields: {spec.rules: {keys: [id]}}}
target: {name: n}
steps:
  - {propose: a, desired: {spec: {rules: [{id: 1, note: null, match: {host: x, path: null}}]}}, expect: {patch: {spec: {rules: [{id: 1, match: {host: x}}]}}}}
  - {propose: b, desired: {spec: {rules: []}}, expect: {outcome: NO_CHANGE}}
  - {propose: a, desired: {}, expect: {patch: {spec: {rules: []}}}}
---
scenario: a deleted item comes back with the value of the manager that claims it
policy:
  kind: gce.BackendService
  fields:
    backends: {keys: [group]}
steps:
  - propose: platform
    desired: {name: web, backends: [{group: neg-a, maxRate: 100}]}
  - outside: {backends: null}
  - propose: team
    desired: {backends: [{group: neg-a, maxRate: 200, description: shop}]}
    expect:
      patch: {backends: [{group: neg-a, maxRate: 100, description: shop}]}
      reasons: {'backends[group="neg-a"].maxRate': OWNED_BY_OTHER}
      owners: {'backends[group="neg-a"].maxRate': platform}
  - propose: platform
    expect: {outcome: NO_CHANGE}
---
scenario: a deleted item that a dropped field brings back is sent again after a lost patch
policy:
  kind: example.Thing
  fields: {l: {keys: [k]}}
  rules: [{path: l, mode: onChange}]
steps:
  - propose: m
    desired: {l: [{k: 1, a: 1, b: 1}]}
  - outside: {l: []}
  - propose: m
    expect: {patch: null}
  - propose: m
    desired: {l: [{k: 1, a: 1}]}
    write: lost
    expect: {outcome: UPDATE}
  - propose: m
    expect: {patch: {l: [{k: 1, a: 1}]}}
---
scenario: leaving out an empty list is no change that brings a deleted item back
policy: {kind: k, fields: {pools: {keys: [name]}, "pools[*].tags": {list: set}}, rules: [{path: pools, mode: onChange}]}
steps:
  - {propose: a, desired: {pools: [{name: web, tags: []}]}, expect: {patch: {pools: [{name: web, tags: []}]}}}
  - outside: {pools: []}
  - {propose: a, desired: {pools: [{name: web}]}, expect: {patch: null}}
