scenario: an owner's name covers the names below it, but not those that only start alike
policy:
  kind: apps.Deployment
  rules:
    - {path: spec.replicas, owner: keda}
target: {spec: {replicas: 2}}
steps:
  - propose: keda/cluster-a/web
    desired: {spec: {replicas: 6}}
    expect: {patch: {spec: {replicas: 6}}}
  - propose: keda-legacy
    desired: {spec: {replicas: 1}}
    expect: {outcome: NO_CHANGE, reasons: {spec.replicas: INITIAL_ONLY}}
---
scenario: a fact from the context decides who owns a field
policy:
  kind: apps.Deployment
  rules:
    - {path: spec.replicas, when: 'context.?hasAutoscaler.orValue(false)', owner: hpa}
steps:
  - propose: argocd
    desired: {spec: {replicas: 2}}
    context: {hasAutoscaler: true}
  - outside: {spec.replicas: 9}
  - propose: argocd
    expect: {outcome: NO_CHANGE, reasons: {spec.replicas: INITIAL_ONLY}, owners: {spec.replicas: hpa}}
  - propose: argocd
    context: {}
    expect: {patch: {spec: {replicas: 2}}, owners: {spec.replicas: argocd}}
---
scenario: a replica count in Git does not undo the horizontal autoscaler
source: https://github.com/argoproj/argo-cd/issues/5105
policy:
  kind: apps.Deployment
  fields:
    spec.template.spec.containers: {keys: [name]}
  rules:
    - {path: spec.replicas, owner: hpa}
steps:
  - propose: argocd
    desired: {spec: {replicas: 1, template: {spec: {containers: [{name: web, image: "web:1"}]}}}}
    expect: {outcome: CREATE, target: {spec.replicas: 1}}
  - outside: {spec.replicas: 2}
  - propose: argocd
    expect:
      outcome: NO_CHANGE
      reasons: {spec.replicas: INITIAL_ONLY}
      owners: {spec.replicas: hpa}
  # A release still ships, and its patch does not mention the count.
  - propose: argocd
    change: {'spec.template.spec.containers[name="web"].image': "web:2"}
    expect:
      outcome: UPDATE
      patch: {spec: {template: {spec: {containers: [{name: web, image: "web:2"}]}}}}
      reasons: {'spec.template.spec.containers[name="web"].image': CHANGED}
      target: {spec.replicas: 2}
---
scenario: scaling by the autoscaler is accepted while scaling by hand is drift
source: https://github.com/argoproj/argo-cd/issues/3002
policy:
  kind: apps.Deployment
  attribution: managedFields
  rules:
    - path: spec.replicas
      when: writer == "kube-controller-manager"
      mode: onChange
steps:
  - propose: argocd
    desired: {metadata: {name: web}, spec: {replicas: 2}}
    expect: {outcome: CREATE}
  - outside:
      spec.replicas: 4
      metadata.managedFields:
        - manager: kube-controller-manager
          operation: Update
          subresource: scale
          time: "2030-01-07T12:00:00Z"
          fieldsType: FieldsV1
          fieldsV1: {"f:spec": {"f:replicas": {}}}
  - propose: argocd
    expect: {outcome: NO_CHANGE, reasons: {spec.replicas: DRIFT_KEPT}, target: {spec.replicas: 4}}
  - outside:
      spec.replicas: 9
      metadata.managedFields:
        - manager: kubectl
          operation: Update
          subresource: scale
          time: "2030-01-07T12:00:00Z"
          fieldsType: FieldsV1
          fieldsV1: {"f:spec": {"f:replicas": {}}}
  - propose: argocd
    expect:
      outcome: UPDATE
      patch: {spec: {replicas: 2}}
      reasons: {spec.replicas: DRIFT_REVERTED}
---
scenario: an out-of-date copy of the autoscaler's count is never written back
source: https://github.com/nginx/nginx-gateway-fabric/pull/4239
policy:
  kind: apps.Deployment
  versionField: metadata.resourceVersion
  rules:
    - {path: spec.replicas, owner: hpa}
target: {metadata: {resourceVersion: "10"}, spec: {replicas: 6, minReadySeconds: 5}}
steps:
  - propose: gateway-controller
    desired: {spec: {replicas: 6, minReadySeconds: 5}}
    expect: {outcome: NO_CHANGE}
  - outside: {spec.replicas: 3, metadata.resourceVersion: "11"}
  # The controller's copy moves too, but lags one step behind.
  - propose: gateway-controller
    change: {spec.replicas: 5}
    expect: {outcome: NO_CHANGE, reasons: {spec.replicas: INITIAL_ONLY}, warnings: [DISREGARDED], target: {spec.replicas: 3}}
  - propose: gateway-controller
    change: {spec.minReadySeconds: 20}
    expect:
      outcome: UPDATE
      patch: {metadata: {resourceVersion: "11"}, spec: {minReadySeconds: 20}}
      reasons: {spec.minReadySeconds: CHANGED}
      target: {spec.replicas: 3}
---
scenario: a claim rests while the context names an owner and counts again afterwards
policy: {kind: k, rules: [{path: replicas, when: 'context.?hpa.orValue(false)', owner: hpa}]}
steps:
  - {propose: git, desired: {replicas: 2}}
  - {propose: hpa, context: {hpa: true}, desired: {replicas: 9}, expect: {patch: {replicas: 9}}}
  - {propose: git, context: {hpa: true}, change: {replicas: 3}, expect: {outcome: NO_CHANGE, warnings: [DISREGARDED]}}
  - {propose: hpa, context: {}, change: {replicas: 10}, expect: {outcome: BLOCKED, owners: {replicas: git}}}
  - {propose: git, context: {}, expect: {patch: {replicas: 3}, reasons: {replicas: DRIFT_REVERTED}}}
