scenario: null means not declared, so it deletes only what the caller had set
policy: {kind: core.Service}
target: {spec: {type: ClusterIP, clusterIP: 10.96.0.7, sessionAffinity: ClientIP, externalName: null}}
steps:
  - propose: operator
    desired: {spec: {type: ClusterIP, clusterIP: null, sessionAffinity: ClientIP}}
    expect: {outcome: NO_CHANGE, target: {spec.clusterIP: 10.96.0.7}}
  - propose: operator
    desired: {spec: {type: ClusterIP, clusterIP: null, sessionAffinity: null}}
    expect: {outcome: UPDATE, patch: {spec: {sessionAffinity: null}}, reasons: {spec.sessionAffinity: DROPPED}}
  - propose: operator
    expect: {outcome: NO_CHANGE}
---
scenario: a false that the server leaves out is in sync, and is sent when it matters
source: https://github.com/argoproj/argo-cd/issues/22546
policy:
  kind: argoproj.Application
  fields:
    syncPolicy.automated.allowEmpty: {missingMeans: false}
target: {syncPolicy: {automated: {prune: true}}}
steps:
  - propose: argocd
    desired: {syncPolicy: {automated: {prune: true, allowEmpty: false}}}
    expect: {outcome: NO_CHANGE}
  - outside: {syncPolicy.automated.allowEmpty: true}
  - propose: argocd
    stored: {syncPolicy.automated.allowEmpty: null}
    expect:
      outcome: UPDATE
      patch: {syncPolicy: {automated: {allowEmpty: false}}}
      reasons: {syncPolicy.automated.allowEmpty: DRIFT_REVERTED}
  - propose: argocd
    expect: {outcome: NO_CHANGE}
  - propose: argocd
    change: {syncPolicy.automated.allowEmpty: true}
    expect:
      outcome: UPDATE
      patch: {syncPolicy: {automated: {allowEmpty: true}}}
      reasons: {syncPolicy.automated.allowEmpty: CHANGED}
---
scenario: defaults and spellings inside an atomic list are no difference
policy:
  kind: networking.NetworkPolicy
  fields:
    ports[*].protocol: {missingMeans: TCP}
    ports[*].port: {compare: number}
target: {ports: [{port: "443"}, {port: "53", protocol: UDP}]}
steps:
  - propose: operator
    desired: {ports: [{port: 443, protocol: TCP}, {port: 53, protocol: UDP}]}
    expect: {outcome: NO_CHANGE, reasons: {ports: IN_SYNC}}
  - outside: {'ports[1].protocol': null}
  - propose: operator
    expect:
      patch: {ports: [{port: 443, protocol: TCP}, {port: 53, protocol: UDP}]}
      reasons: {ports: DRIFT_REVERTED}
