scenario: an upgrade ships its image, and leaves the count that the autoscaler has set
policy: k8s-deployment.policy.yaml
steps:
  - propose: helm
    context: {hasAutoscaler: true}
    desired: {spec: {replicas: 2, template: {spec: {containers: [{name: web, image: "web:1"}]}}}}
  - outside: {spec.replicas: 12}
  - propose: helm
    change: {'spec.template.spec.containers[0].image': "web:2"}
    expect: {target: {spec.replicas: 12, 'spec.template.spec.containers[0].image': "web:2"}}
---
scenario: the count belongs to the autoscaler while there is one
policy: k8s-deployment.policy.yaml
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
policy: k8s-deployment.policy.yaml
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
scenario: the server's defaults, spellings and omitted zeros are no change
policy: k8s-deployment.policy.yaml
target:
  spec:
    strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}
    template:
      spec:
        containers:
          - name: app
            imagePullPolicy: Always
            ports: [{containerPort: 53, protocol: TCP}, {containerPort: 53, protocol: UDP}]
            env:
              - {name: EMPTY}
              - {name: POD, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
            resources: {requests: {cpu: 500m, memory: 1Gi}}
        volumes:
          - {name: token, projected: {defaultMode: 420, sources: [{serviceAccountToken: {path: t, expirationSeconds: 3600}}]}}
steps:
  - propose: ci
    desired:
      metadata: {creationTimestamp: null, annotations: {}}
      spec:
        paused: false
        strategy: {}
        template:
          spec:
            hostNetwork: false
            tolerations: []
            containers:
              - name: app
                ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP, hostPort: 0}]
                env:
                  - {name: EMPTY, value: ""}
                  - {name: POD, value: "", valueFrom: {fieldRef: {fieldPath: metadata.name}}}
                resources: {requests: {cpu: 0.5, memory: 1024Mi}, limits: {}}
            volumes:
              - {name: token, projected: {sources: [{serviceAccountToken: {path: t}}]}}
    expect: {outcome: NO_CHANGE}
---
scenario: a zero that means something is sent
policy: k8s-deployment.policy.yaml
target: {spec: {template: {spec: {securityContext: {}}}}}
steps:
  - propose: ci
    desired: &zeros
      spec:
        replicas: 0
        template: {spec: {automountServiceAccountToken: false, securityContext: {runAsUser: 0}}}
    expect: {patch: *zeros}
---
scenario: an image changed with kubectl is reverted, and an injected sidecar stays
policy: k8s-deployment.policy.yaml
steps:
  - propose: ci
    desired: {spec: {template: {spec: {containers: [{name: app, image: "app:1"}]}}}}
  - outside:
      'spec.template.spec.containers[name="app"].image': app:debug
      'spec.template.spec.containers[name="proxy"].image': proxy:1
      metadata.resourceVersion: "8"
      metadata.managedFields:
        - manager: kubectl-set
          operation: Update
          fieldsV1: {"f:spec": {"f:template": {"f:spec": {"f:containers": {'k:{"name":"app"}': {"f:image": {}}}}}}}
  - propose: ci
    expect:
      patch:
        metadata: {resourceVersion: "8"}
        spec: {template: {spec: {containers: [{name: app, image: "app:1"}, {name: proxy, image: "proxy:1"}]}}}
      says: [kubectl-set]
---
scenario: a probe's handler, and then the probe, go with their defaults
policy: k8s-deployment.policy.yaml
steps:
  - propose: ci
    desired: {spec: {template: {spec: {containers: [{name: app, livenessProbe: {httpGet: {port: 80}}}]}}}}
    stored:
      'spec.template.spec.containers[0].livenessProbe': {httpGet: {port: 80, path: /, scheme: HTTP}, periodSeconds: 10}
  - propose: ci
    change: {'spec.template.spec.containers[0].livenessProbe': {tcpSocket: {port: 80}}}
    expect:
      target: {'spec.template.spec.containers[0].livenessProbe': {tcpSocket: {port: 80}, periodSeconds: 10}}
  - propose: ci
    change: {'spec.template.spec.containers[0].livenessProbe': null}
    expect: {target: {'spec.template.spec.containers[0]': {name: app}}}
---
scenario: a volume's new source replaces one that the manager never declared
policy: k8s-deployment.policy.yaml
target: {spec: {template: {spec: {volumes: [{name: files, configMap: {name: files, defaultMode: 420}}]}}}}
steps:
  - propose: ci
    desired: &volume {spec: {template: {spec: {volumes: [{name: files, secret: {secretName: files}}]}}}}
    expect: {patch: *volume}
---
scenario: a variable has one source, and keeps its place
policy: k8s-deployment.policy.yaml
target: {spec: {template: {spec: {containers: [{name: app, env: [{name: A, value: a}, {name: B, value: b}]}]}}}}
steps:
  - propose: ci
    desired: &env
      spec:
        template:
          spec:
            containers:
              - name: app
                env: [{name: B, valueFrom: {secretKeyRef: {name: login, key: b}}}, {name: A, value: $(B)}]
    expect: {patch: *env}
---
scenario: init containers run in the manifest's order
policy: k8s-deployment.policy.yaml
target: {spec: {template: {spec: {initContainers: [{name: migrate}, {name: wait}]}}}}
steps:
  - propose: ci
    desired: &order {spec: {template: {spec: {initContainers: [{name: wait}, {name: migrate}]}}}}
    expect: {patch: *order}
---
scenario: Recreate takes away the rolling update that the server filled in
policy: k8s-deployment.policy.yaml
target: {spec: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}}}
steps:
  - propose: ci
    desired: {spec: {strategy: {type: Recreate}}}
    expect: {patch: {spec: {strategy: {type: Recreate, rollingUpdate: null}}}}
  - propose: ci
    change: {spec.strategy: {rollingUpdate: {maxSurge: 1}}}
    expect: {patch: {spec: {strategy: {type: null, rollingUpdate: {maxSurge: 1}}}}}
---
scenario: a new selector needs a replacement
policy: k8s-deployment.policy.yaml
target: {spec: {selector: {matchLabels: {app: a, tier: web}}}}
steps:
  - propose: ci
    desired: {spec: {selector: {matchLabels: {app: a}}}}
    expect: {outcome: BLOCKED, reasons: {spec.selector: NEEDS_REPLACEMENT}}
---
scenario: a removed service account does not return through its old name
policy: k8s-deployment.policy.yaml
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
policy: k8s-deployment.policy.yaml
steps:
  - propose: ci
    desired:
      metadata:
        name: example
        uid: old
        resourceVersion: "7"
        creationTimestamp: "2029-01-01T00:00:00Z"
        annotations: {deployment.kubernetes.io/revision: "4"}
      spec: {minReadySeconds: 5}
      status: {observedGeneration: 1}
    expect: {patch: {metadata: {name: example}, spec: {minReadySeconds: 5}}}
---
scenario: at the gate, deployers leave an autoscaled count, and nobody else is restrained
policy: k8s-deployment.policy.yaml
target: {spec: {replicas: 5}}
steps:
  - {admit: helm, context: {hasAutoscaler: true}, change: {spec.replicas: 1}, expect: {target: {spec.replicas: 5}}}
  - {admit: kubectl-edit, context: {hasAutoscaler: true}, change: {spec.replicas: 6}, expect: {target: {spec.replicas: 6}}}
  - {admit: helm, change: {spec.replicas: 2}, expect: {target: {spec.replicas: 2}}}
---
scenario: a label may change in any way that the selector's expressions allow
policy: k8s-deployment.policy.yaml
steps:
  - propose: operator
    desired: {spec: {selector: &selector {matchExpressions: [{key: a, operator: In, values: [x, y]}, {key: b, operator: NotIn, values: [z]}, {key: c, operator: Exists}, {key: d, operator: DoesNotExist}]}, template: {metadata: {labels: {a: x, b: x, c: x}}, spec: {containers: [{name: app, image: "web:1"}]}}}}
  - propose: operator
    desired: {spec: {selector: *selector, template: {metadata: {labels: {a: y, b: y, c: y}}, spec: {containers: [{name: app, image: "web:1"}]}}}}
    expect: {target: {spec.template.metadata.labels: {a: y, b: y, c: y}}}
  - propose: operator
    desired: {spec: {selector: *selector, template: {metadata: {labels: {a: z, b: z, d: z}}, spec: {containers: [{name: app, image: "web:1"}]}}}}
    expect: {outcome: BLOCKED, target: {spec.template.metadata.labels: {a: y, b: y, c: y}}}
