scenario: the count belongs to the autoscaler while there is one
policy: k8s-statefulset.policy.yaml
steps:
  - propose: ci
    context: {hasAutoscaler: true}
    desired: {spec: {replicas: 2, template: {spec: {containers: [{name: app, image: "app:1"}]}}}}
    expect: {outcome: CREATE, target: {spec.replicas: 2}}
  - outside: {spec.replicas: 7}
  - propose: ci
    change: {'spec.template.spec.containers[0].image': "app:2"}
    expect:
      patch: {spec: {template: {spec: {containers: [{name: app, image: "app:2"}]}}}}
      reasons: {spec.replicas: INITIAL_ONLY}
      owners: {spec.replicas: horizontal-pod-autoscaler}
  - propose: ci
    context: {}
    expect: {patch: {spec: {replicas: 2}}}
---
scenario: leaving out the count never resets it
policy: k8s-statefulset.policy.yaml
steps:
  - propose: ci
    desired: {spec: {replicas: 5, minReadySeconds: 5}}
  - propose: ci
    change: {spec.replicas: null}
    expect: {outcome: NO_CHANGE, target: {spec.replicas: 5}}
  - propose: ci
    change: {spec.replicas: 6}
    expect: {patch: {spec: {replicas: 6}}}
  - propose: ci
    context: {hasAutoscaler: true}
    change: {spec.replicas: null}
    expect: {outcome: NO_CHANGE, target: {spec.replicas: 6}}
---
scenario: claim templates equal what the server made of them, and cannot grow
policy: k8s-statefulset.policy.yaml
target:
  spec:
    volumeClaimTemplates:
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec: {resources: {requests: {storage: 1Gi}}, volumeMode: Filesystem}
        status: {phase: Pending}
steps:
  - propose: ci
    desired:
      spec:
        volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 1024Mi}}}}]
    expect: {outcome: NO_CHANGE}
  - propose: ci
    change: {'spec.volumeClaimTemplates[0].spec.resources.requests.storage': 2Gi, spec.replicas: 3}
    expect:
      patch: {spec: {replicas: 3}}
      reasons: {spec.volumeClaimTemplates: NEEDS_REPLACEMENT}
---
scenario: changing or dropping what is fixed needs a replacement
policy: k8s-statefulset.policy.yaml
steps:
  - propose: ci
    desired: {spec: {serviceName: db, podManagementPolicy: Parallel, selector: {matchLabels: {app: db}}}}
  - propose: ci
    desired: {spec: {serviceName: other, selector: {matchLabels: {app: other}}}}
    expect:
      outcome: BLOCKED
      reasons:
        spec.podManagementPolicy: NEEDS_REPLACEMENT
        spec.selector: NEEDS_REPLACEMENT
        spec.serviceName: NEEDS_REPLACEMENT
---
scenario: a fixed field at its default can be left out but not changed
policy: k8s-statefulset.policy.yaml
steps:
  - propose: ci
    desired: {spec: {serviceName: "", podManagementPolicy: OrderedReady, replicas: 1}}
  - propose: ci
    change: {spec.podManagementPolicy: null, spec.serviceName: null}
    expect: {outcome: NO_CHANGE}
  - propose: ci
    change: {spec.podManagementPolicy: Parallel}
    expect: {outcome: BLOCKED, reasons: {spec.podManagementPolicy: NEEDS_REPLACEMENT}}
---
scenario: OnDelete takes away the rolling update that the server filled in
policy: k8s-statefulset.policy.yaml
target: {spec: {updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}}}}
steps:
  - propose: ci
    desired: {spec: {updateStrategy: {type: OnDelete}}}
    expect: {patch: {spec: {updateStrategy: {type: OnDelete, rollingUpdate: null}}}}
---
scenario: a removed service account does not return through its old name
policy: k8s-statefulset.policy.yaml
steps:
  - propose: ci
    desired: {spec: {template: {spec: {serviceAccountName: app, hostname: app}}}}
    stored: {spec.template.spec.serviceAccount: app}
  - propose: ci
    expect: {outcome: NO_CHANGE}
  - propose: ci
    change: {spec.template.spec.serviceAccountName: null}
    expect: {patch: {spec: {template: {spec: {serviceAccountName: null, serviceAccount: null}}}}}
---
scenario: what the server sets is not sent from an exported manifest
policy: k8s-statefulset.policy.yaml
steps:
  - propose: ci
    desired:
      metadata:
        name: example
        uid: old
        resourceVersion: "7"
        creationTimestamp: "2029-01-01T00:00:00Z"
      spec: {minReadySeconds: 5}
      status: {observedGeneration: 1}
    expect: {patch: {metadata: {name: example}, spec: {minReadySeconds: 5}}}
---
scenario: in a apps.StatefulSet a selected label is neither changed nor dropped, and the rest is sent
policy: k8s-statefulset.policy.yaml
steps:
  - propose: operator
    desired: {spec: {selector: {matchLabels: {app: web, tier: front}}, template: {metadata: {labels: {app: web, tier: front, version: "1"}}, spec: {containers: [{name: app, image: "web:1"}]}}}}
  - propose: operator
    desired: {spec: {selector: {matchLabels: {app: shop}}, template: {metadata: {labels: {app: shop, version: "2"}}, spec: {containers: [{name: app, image: "web:2"}]}}}}
    expect:
      reasons: {spec.template.metadata.labels.app: NEEDS_REPLACEMENT, spec.template.metadata.labels.tier: NEEDS_REPLACEMENT}
      target: {spec.template.metadata.labels: {app: web, tier: front, version: "2"}, 'spec.template.spec.containers[name="app"].image': "web:2"}
