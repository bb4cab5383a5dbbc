scenario: a dropped rolling update goes with its defaults
policy: k8s-daemonset.policy.yaml
steps:
  - propose: ci
    desired: {spec: {updateStrategy: {rollingUpdate: {maxUnavailable: 10%}}}}
    stored: {spec.updateStrategy.type: RollingUpdate, spec.updateStrategy.rollingUpdate.maxSurge: 0}
  - propose: ci
    change: {spec.updateStrategy: {type: OnDelete}}
    expect: {patch: {spec: {updateStrategy: {type: OnDelete, rollingUpdate: null}}}}
---
scenario: tolerations ignore blanks, and the node selector is one value
policy: k8s-daemonset.policy.yaml
target: {spec: {template: {spec: {tolerations: [{operator: Exists}], nodeSelector: {pool: a}}}}}
steps:
  - propose: ci
    desired: {spec: {template: {spec: {tolerations: [{key: "", operator: Exists}], nodeSelector: {pool: a}}}}}
    expect: {outcome: NO_CHANGE}
  - outside: {spec.template.spec.nodeSelector.disk: ssd}
  - propose: ci
    expect: {patch: {spec: {template: {spec: {nodeSelector: {pool: a, disk: null}}}}}}
---
scenario: a new selector needs a replacement
policy: k8s-daemonset.policy.yaml
target: {spec: {selector: {matchLabels: {app: a, tier: web}}}}
steps:
  - propose: ci
    desired: {spec: {selector: {matchLabels: {app: a}}}}
    expect: {outcome: BLOCKED, reasons: {spec.selector: NEEDS_REPLACEMENT}}
---
scenario: a removed service account does not return through its old name
policy: k8s-daemonset.policy.yaml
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
policy: k8s-daemonset.policy.yaml
steps:
  - propose: ci
    desired:
      metadata:
        name: example
        uid: old
        resourceVersion: "7"
        creationTimestamp: "2029-01-01T00:00:00Z"
        annotations: {deprecated.daemonset.template.generation: "4"}
      spec: {minReadySeconds: 5}
      status: {observedGeneration: 1}
    expect: {patch: {metadata: {name: example}, spec: {minReadySeconds: 5}}}
---
scenario: in a apps.DaemonSet a selected label is neither changed nor dropped, and the rest is sent
policy: k8s-daemonset.policy.yaml
steps:
  - propose: operator
    desired: {spec: {selector: {matchLabels: {app: web, tier: front}}, template: {metadata: {labels: {app: web, tier: front, version: "1"}}, spec: {containers: [{name: app, image: "web:1"}]}}}}
  - propose: operator
    desired: {spec: {selector: {matchLabels: {app: shop}}, template: {metadata: {labels: {app: shop, version: "2"}}, spec: {containers: [{name: app, image: "web:2"}]}}}}
    expect:
      reasons: {spec.template.metadata.labels.app: NEEDS_REPLACEMENT, spec.template.metadata.labels.tier: NEEDS_REPLACEMENT}
      target: {spec.template.metadata.labels: {app: web, tier: front, version: "2"}, 'spec.template.spec.containers[name="app"].image': "web:2"}
