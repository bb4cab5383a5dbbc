scenario: governance tags stay while the controller removes its own
source: https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/3009
policy: {kind: azure.ManagedCluster}
steps:
  - propose: capz
    desired: {location: westeurope, tags: {project: shop}}
    expect: {outcome: CREATE}
  - outside: {tags.costCentre: platform, tags.stage: test}
  - propose: capz
    expect: {outcome: NO_CHANGE}
  - propose: capz
    change: {tags: {}}
    expect:
      outcome: UPDATE
      patch: {tags: {project: null}}
      reasons: {tags.project: DROPPED}
  - propose: capz
    expect: {outcome: NO_CHANGE, target: {tags: {costCentre: platform, stage: test}}}
---
scenario: an injected CA bundle is carried along unless the operator supplies one
source: https://github.com/k8snetworkplumbingwg/sriov-network-operator/pull/711
policy:
  kind: admissionregistration.MutatingWebhookConfiguration
  fields:
    webhooks: {keys: [name]}
steps:
  - propose: network-operator
    desired: {webhooks: [{name: inject, timeoutSeconds: 10, clientConfig: {service: {name: injector}}}]}
    expect: {outcome: CREATE}
  - outside: {'webhooks[name="inject"].clientConfig.caBundle': aW5qZWN0ZWQ=}
  - propose: network-operator
    expect: {outcome: NO_CHANGE}
  - propose: network-operator
    change: {'webhooks[name="inject"].timeoutSeconds': 5}
    expect:
      outcome: UPDATE
      patch:
        webhooks:
          - {name: inject, timeoutSeconds: 5, clientConfig: {service: {name: injector}, caBundle: aW5qZWN0ZWQ=}}
      reasons: {'webhooks[name="inject"].timeoutSeconds': CHANGED}
  - propose: network-operator
    change: {'webhooks[name="inject"].clientConfig.caBundle': b3du}
    expect:
      outcome: UPDATE
      reasons: {'webhooks[name="inject"].clientConfig.caBundle': CHANGED}
      target: {'webhooks[name="inject"].clientConfig.caBundle': b3du}
---
scenario: the stamp from a manual restart stays on the pod template
source: https://github.com/fluxcd/flux2/issues/2526
policy: {kind: apps.Deployment}
steps:
  - propose: flux
    desired: {spec: {template: {metadata: {labels: {app: web}, annotations: {prometheus.io/scrape: "true"}}}}}
    expect: {outcome: CREATE}
  - outside: {'spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]': "2030-01-07T12:00:00Z"}
  - propose: flux
    expect: {outcome: NO_CHANGE}
  # Deleting the whole map from Git takes away only the key that came from Git.
  - propose: flux
    change: {spec.template.metadata.annotations: null}
    expect:
      outcome: UPDATE
      patch: {spec: {template: {metadata: {annotations: {prometheus.io/scrape: null}}}}}
      reasons: {'spec.template.metadata.annotations["prometheus.io/scrape"]': DROPPED}
      target: {spec.template.metadata.annotations: {kubectl.kubernetes.io/restartedAt: "2030-01-07T12:00:00Z"}}
---
scenario: an allocated node port survives full updates until it is pinned or no longer allowed
source: https://github.com/apache/superset-kubernetes-operator/pull/360
policy:
  kind: core.Service
  fields:
    spec.ports: {keys: [port]}
  rules:
    - path: spec.ports[*].nodePort
      when: next.?spec.?type.orValue("ClusterIP") == "ClusterIP"
      mode: absent
    - path: spec.ports[*].nodePort
      when: desiredValue == 0
      mode: never
      because: zero leaves the choice to the server
steps:
  - propose: operator
    desired: {spec: {type: NodePort, ports: [{port: 80, targetPort: 8080, nodePort: 0}]}}
    stored: {'spec.ports[port=80].nodePort': 31500}
    expect: {outcome: CREATE, patch: {spec: {type: NodePort, ports: [{port: 80, targetPort: 8080}]}}}
  - propose: operator
    change: {'spec.ports[port=80].targetPort': 9090}
    expect:
      outcome: UPDATE
      document: {spec: {type: NodePort, ports: [{port: 80, targetPort: 9090, nodePort: 31500}]}}
      reasons: {'spec.ports[port=80].nodePort': NEVER_SENT}
  - propose: operator
    change: {'spec.ports[port=80].nodePort': 30080}
    expect:
      outcome: UPDATE
      patch: {spec: {ports: [{port: 80, targetPort: 9090, nodePort: 30080}]}}
      reasons: {'spec.ports[port=80].nodePort': CHANGED}
  - propose: operator
    change: {spec.type: ClusterIP, 'spec.ports[port=80].nodePort': 0}
    expect:
      outcome: UPDATE
      document: {spec: {type: ClusterIP, ports: [{port: 80, targetPort: 9090}]}}
      reasons: {'spec.ports[port=80].nodePort': MUST_BE_ABSENT}
---
scenario: a version field copied into the desired document is not fought over
policy: {kind: gce.BackendService, versionField: fingerprint}
target: {fingerprint: f2, timeoutSec: 30}
steps:
  - propose: operator
    desired: {fingerprint: f1, timeoutSec: 30}
    expect: {outcome: NO_CHANGE}
  - propose: operator
    change: {timeoutSec: 60}
    expect: {patch: {fingerprint: f2, timeoutSec: 60}}
