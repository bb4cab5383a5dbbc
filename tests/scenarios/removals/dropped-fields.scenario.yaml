scenario: a dropped field stays if someone else has changed it, and an emptied object goes
policy: {kind: apps.Deployment}
steps:
  - propose: helm
    desired: {metadata: {name: web, labels: {tier: front}, annotations: {contact: web-team}}}
  - outside: {metadata.annotations.contact: platform-team}
  - propose: helm
    desired: {metadata: {name: web}}
    expect:
      outcome: UPDATE
      patch: {metadata: {labels: null}}
      reasons: {metadata.labels.tier: DROPPED, metadata.annotations.contact: RELEASED}
---
scenario: an emptied object stays while another manager declares it
policy: {kind: core.Pod}
steps:
  - propose: helm
    desired: {spec: {securityContext: {runAsUser: 1000}}}
  - propose: platform
    desired: {spec: {securityContext: {}}}
    expect: {outcome: NO_CHANGE}
  - propose: helm
    desired: {}
    expect: {patch: {spec: {securityContext: {runAsUser: null}}}, target: {spec.securityContext: {}}}
---
scenario: revoked access and a scale to zero both reach the target
source: https://github.com/nais/unleasherator/issues/760
policy:
  kind: unleash.Instance
  fields:
    networkPolicy.allowFromNamespaces: {list: set}
steps:
  - propose: operator
    desired: {size: 2, networkPolicy: {allowFromNamespaces: [shop, billing]}}
    stored: {networkPolicy.allowDNS: true}
    expect: {outcome: CREATE}
  - propose: operator
    change: {networkPolicy.allowFromNamespaces: [shop]}
    expect:
      outcome: UPDATE
      patch: {networkPolicy: {allowFromNamespaces: [shop]}}
      reasons: {'networkPolicy.allowFromNamespaces[="billing"]': DROPPED}
  - propose: operator
    change: {size: 0, networkPolicy.allowFromNamespaces: []}
    expect:
      outcome: UPDATE
      patch: {size: 0, networkPolicy: {allowFromNamespaces: []}}
      reasons: {size: CHANGED, 'networkPolicy.allowFromNamespaces[="shop"]': DROPPED}
  # The server's own default is still no difference.
  - propose: operator
    expect: {outcome: NO_CHANGE, target: {networkPolicy.allowDNS: true}}
---
scenario: taking the count out of a chart hands it over without scaling down
source: https://github.com/helm/helm/issues/12650
policy:
  kind: apps.Deployment
  rules:
    - {path: spec.replicas, mode: enforce, onDrop: keep}
steps:
  - propose: helm
    desired: {spec: {replicas: 5, minReadySeconds: 10, revisionHistoryLimit: 3}}
    expect: {outcome: CREATE}
  - propose: helm
    change: {spec.replicas: null}
    expect: {outcome: NO_CHANGE, reasons: {spec.replicas: RELEASED}, target: {spec.replicas: 5}}
  - outside: {spec.replicas: 8}
  # Any other field that leaves the chart is still deleted.
  - propose: helm
    change: {spec.minReadySeconds: null}
    expect:
      outcome: UPDATE
      patch: {spec: {minReadySeconds: null}}
      reasons: {spec.minReadySeconds: DROPPED}
      target: {spec.replicas: 8}
---
scenario: a protected field survives an incomplete document and goes only when named
source: https://github.com/kadalu/kadalu/issues/1023
policy:
  kind: apps.StatefulSet
  rules:
    - {path: spec.template.spec.tolerations, mode: enforce, onDrop: keep}
steps:
  - propose: storage-operator
    desired:
      spec:
        replicas: 1
        template: {spec: {serviceAccountName: storage, tolerations: [{key: dedicated, effect: NoSchedule}]}}
    expect: {outcome: CREATE}
  # After a restart the operator has forgotten part of its document.
  - propose: storage-operator
    change: {spec.template.spec.tolerations: null}
    expect:
      outcome: NO_CHANGE
      reasons: {spec.template.spec.tolerations: RELEASED}
      target: {spec.template.spec.tolerations: [{key: dedicated, effect: NoSchedule}]}
  - propose: storage-operator
    change: {spec.replicas: 3}
    expect: {outcome: UPDATE, patch: {spec: {replicas: 3}}, reasons: {spec.replicas: CHANGED}}
  - propose: storage-operator
    edit: true
    desired: {}
    remove: [spec.template.spec.tolerations]
    expect: {outcome: UPDATE, patch: {spec: {template: {spec: {tolerations: null}}}}}
---
scenario: each mode has its own answer to a drop
policy:
  kind: rds.DBInstance
  rules:
    - {path: window, mode: onChange}
    - {path: parameterGroup, mode: onChange, onDrop: remove}
    - {path: storage, mode: atLeast}
    - {path: engine, mode: immutable}
    - {path: kmsKey, mode: immutable, onDrop: remove}
steps:
  - propose: operator
    desired: {name: shop, window: sunday, parameterGroup: tuned, storage: 100, engine: postgres, kmsKey: key-1}
  - propose: operator
    desired: {name: shop}
    expect:
      patch: {parameterGroup: null}
      reasons:
        window: RELEASED
        parameterGroup: DROPPED
        storage: RELEASED
        engine: RELEASED
        kmsKey: NEEDS_REPLACEMENT
---
scenario: dropping a value that was always blocked leaves the target alone
policy: {kind: core.Service}
target: {spec: {type: ClusterIP, sessionAffinity: None}}
steps:
  - hold: on-call
    for: 10m
    because: connections are being traced
  - propose: helm
    desired: {spec: {type: ClusterIP, sessionAffinity: ClientIP}}
    expect: {outcome: BLOCKED, reasons: {spec.sessionAffinity: HELD}}
  - wait: 10m
  - propose: helm
    change: {spec.sessionAffinity: null}
    expect: {outcome: NO_CHANGE, reasons: {spec.sessionAffinity: RELEASED}, target: {spec.sessionAffinity: None}}
---
scenario: a value that the target rewrote is still removed when it is dropped
policy: {kind: core.Container}
target: {name: web}
steps:
  - propose: helm
    desired: {cpu: 130m}
    stored: {cpu: 250m}
  - propose: helm
    expect: {outcome: NO_CHANGE, reasons: {cpu: REWRITTEN}, warnings: []}
  - propose: helm
    desired: {}
    expect: {patch: {cpu: null}, reasons: {cpu: DROPPED}}
---
scenario: an emptied object goes but the parent of the version field stays
policy: {kind: k, versionField: metadata.rv}
target: {metadata: {rv: "1"}}
steps:
  - {propose: a, desired: {metadata: {labels: {x: y}}}}
  - {propose: a, desired: {}, expect: {patch: {metadata: {rv: "1", labels: null}}}}
---
scenario: a shared value goes with its last holder, whose own write was stored as sent
target: {name: web}
steps:
  - {propose: a, desired: {cpu: 0.3}, stored: {cpu: 0.5}}
  - {propose: b, desired: {cpu: 0.3}}
  - {propose: a, desired: {}}
  - {propose: b, desired: {}, expect: {patch: {cpu: null}, reasons: {cpu: DROPPED}}}
