scenario: co-holders cannot deadlock, because the last one is free to change the value
policy: {kind: apps.Deployment}
steps:
  - propose: helm
    desired: {spec: {replicas: 3}}
  - propose: argocd
    desired: {spec: {replicas: 3}}
    expect: {outcome: NO_CHANGE}
  - propose: helm
    change: {spec.replicas: 5}
    expect: {outcome: BLOCKED, reasons: {spec.replicas: OWNED_BY_OTHER}, owners: {spec.replicas: argocd}}
  - propose: argocd
    change: {spec.replicas: 5}
    expect: {outcome: UPDATE, patch: {spec: {replicas: 5}}, reasons: {spec.replicas: CHANGED}}
  - propose: helm
    expect: {outcome: NO_CHANGE}
---
scenario: agreeing with drift does not win the claim
policy: {kind: apps.Deployment}
steps:
  - propose: helm
    desired: {spec: {replicas: 3}}
  - outside: {spec.replicas: 5}
  - propose: argocd
    desired: {spec: {replicas: 5}}
    expect: {target: {spec.replicas: 5}}
  - propose: helm
    expect: {outcome: UPDATE, patch: {spec: {replicas: 3}}, reasons: {spec.replicas: DRIFT_REVERTED}}
  - propose: argocd
    expect: {outcome: BLOCKED, reasons: {spec.replicas: OWNED_BY_OTHER}, owners: {spec.replicas: helm}}
---
scenario: all or nothing rejects a partial patch and takes no claim
policy: {kind: core.ConfigMap}
steps:
  - propose: platform
    desired: {data: {region: eu}}
  - propose: team
    desired: {data: {region: us, level: debug, theme: dark}}
    allOrNothing: true
    expect: {outcome: REJECTED, reasons: {data.region: OWNED_BY_OTHER}, target: {data: {region: eu}}}
  - propose: platform
    change: {data.level: info}
    expect: {outcome: UPDATE, patch: {data: {level: info}}}
  # Without it, the free field goes through.
  - propose: team
    expect:
      outcome: UPDATE
      patch: {data: {theme: dark}}
      reasons: {data.region: OWNED_BY_OTHER, data.level: OWNED_BY_OTHER}
---
scenario: co-holders that ask for all or nothing cannot deadlock either
policy: {kind: apps.Deployment}
steps:
  - propose: helm
    desired: {spec: {replicas: 1}}
  - propose: argocd
    desired: {spec: {replicas: 1}}
  - propose: helm
    change: {spec.replicas: 2}
    allOrNothing: true
    expect: {outcome: REJECTED}
  - propose: argocd
    change: {spec.replicas: 2}
    allOrNothing: true
    expect: {outcome: UPDATE, patch: {spec: {replicas: 2}}}
---
scenario: replacing or removing a subtree conflicts with a claim inside it
policy: {kind: helm.Values}
steps:
  - propose: platform
    desired: {replicaCount: 1, persistence: {size: 10Gi}}
  - propose: cli
    edit: true
    desired: {}
    remove: [persistence]
    expect: {outcome: BLOCKED, target: {persistence.size: 10Gi}}
  - propose: team
    desired: {persistence: false}
    expect: {outcome: BLOCKED, reasons: {persistence: OWNED_BY_OTHER}, target: {persistence.size: 10Gi}}
  - propose: team
    force: true
    expect: {outcome: UPDATE, patch: {persistence: false}, reasons: {persistence: TAKEN}}
---
scenario: two clusters share a security group, and a rule goes when its last user leaves
source: https://github.com/kubernetes-sigs/aws-load-balancer-controller/issues/2501
policy:
  kind: ec2.IpPermission
  fields:
    IpRanges: {keys: [CidrIp]}
target: {IpProtocol: tcp}
steps:
  - propose: lb-controller/east
    desired: {IpRanges: [{CidrIp: 10.0.0.0/24}, {CidrIp: 10.0.1.0/24}]}
    expect: {outcome: UPDATE, patch: {IpRanges: [{CidrIp: 10.0.0.0/24}, {CidrIp: 10.0.1.0/24}]}}
  - propose: lb-controller/west
    desired: {IpRanges: [{CidrIp: 10.0.0.0/24}, {CidrIp: 10.0.2.0/24}]}
    expect:
      outcome: UPDATE
      patch: {IpRanges: [{CidrIp: 10.0.0.0/24}, {CidrIp: 10.0.1.0/24}, {CidrIp: 10.0.2.0/24}]}
  - propose: lb-controller/east
    expect: {outcome: NO_CHANGE}
  - propose: lb-controller/east
    desired: {IpRanges: []}
    expect:
      outcome: UPDATE
      patch: {IpRanges: [{CidrIp: 10.0.0.0/24}, {CidrIp: 10.0.2.0/24}]}
      reasons:
        IpRanges[CidrIp="10.0.0.0/24"]: RELEASED
        IpRanges[CidrIp="10.0.1.0/24"]: DROPPED
  - propose: lb-controller/west
    desired: {IpRanges: [{CidrIp: 10.0.2.0/24}]}
    expect:
      outcome: UPDATE
      patch: {IpRanges: [{CidrIp: 10.0.2.0/24}]}
      reasons: {'IpRanges[CidrIp="10.0.0.0/24"]': DROPPED}
---
scenario: a manager gains no claim on a field that its writes cannot reach
source: https://github.com/kubernetes/kubernetes/issues/75564
policy:
  kind: core.Pod
  rules:
    - path: status
      when: manager == "kubectl"
      mode: never
      because: the main endpoint discards status
target: {metadata: {labels: {app: report}}, status: {phase: Pending}}
steps:
  - propose: kubectl
    desired: {metadata: {labels: {app: report}}, status: {phase: Running}}
    expect: {outcome: NO_CHANGE, reasons: {status.phase: NEVER_SENT}, target: {status.phase: Pending}}
  - propose: kubelet
    desired: {status: {phase: Succeeded}}
    expect: {outcome: UPDATE, patch: {status: {phase: Succeeded}}, owners: {status.phase: kubelet}}
  - propose: kubectl
    change: {metadata.labels.app: summary}
    expect:
      outcome: UPDATE
      patch: {metadata: {labels: {app: summary}}}
      reasons: {metadata.labels.app: CHANGED, status.phase: NEVER_SENT}
---
scenario: a rejected request does not drop fields or give up their claims
policy: {kind: k, fields: {size: {range: {max: "10"}}}}
steps:
  - {propose: a, desired: {size: 2, label: x}}
  - {propose: a, desired: {size: 20}, expect: {outcome: REJECTED}}
  - {propose: a, expect: {outcome: REJECTED}}
  - {propose: b, desired: {label: y}, expect: {outcome: BLOCKED}}
  - {propose: a, desired: {size: 3}, expect: {patch: {size: 3}, reasons: {label: RELEASED}}}
