scenario: resource amounts are compared by size and not by spelling
source: https://github.com/argoproj/argo-cd/issues/21135
policy:
  kind: core.Container
  fields:
    resources.*.*: {compare: quantity}
target: {resources: {requests: {cpu: 100m, memory: 1G}, limits: {cpu: "1", memory: 3Gi}}}
steps:
  - propose: argocd
    desired: {resources: {requests: {cpu: 0.1, memory: 1000M}, limits: {cpu: 1000m, memory: 3072Mi}}}
    expect: {outcome: NO_CHANGE}
  # A binary gigabyte is more than a decimal one.
  - propose: argocd
    change: {resources.requests.memory: 1024Mi}
    stored: {resources.requests.memory: 1Gi}
    expect:
      outcome: UPDATE
      patch: {resources: {requests: {memory: 1024Mi}}}
      reasons: {resources.requests.memory: CHANGED}
  - propose: argocd
    expect: {outcome: NO_CHANGE}
---
scenario: long and short forms of a lifetime are the same in both directions
source: https://github.com/prometheus-community/helm-charts/pull/750
policy:
  kind: cert-manager.Certificate
  fields:
    spec.duration: {compare: duration}
    spec.renewBefore: {compare: duration}
target: {spec: {duration: 8760h0m0s, renewBefore: 360h}}
steps:
  - propose: argocd
    desired: {spec: {duration: 8760h, renewBefore: 360h0m0s}}
    expect: {outcome: NO_CHANGE}
  - propose: argocd
    change: {spec.duration: 2160h}
    stored: {spec.duration: 2160h0m0s}
    expect: {outcome: UPDATE, patch: {spec: {duration: 2160h}}, reasons: {spec.duration: CHANGED}}
  - propose: argocd
    expect: {outcome: NO_CHANGE}
---
scenario: a final dot makes no difference to a comparison and is kept in a write
source: https://github.com/kubernetes-sigs/external-dns/issues/6199
policy:
  kind: dns.Endpoint
  fields:
    targets: {list: set}
    targets[*]: {compare: dns}
target: {recordType: CNAME, recordTTL: 300, targets: [ingress.example.com]}
steps:
  - propose: external-dns
    desired: {recordType: CNAME, recordTTL: 300, targets: [ingress.example.com.]}
    expect: {outcome: NO_CHANGE}
  - propose: external-dns
    change: {recordTTL: 60}
    expect: {outcome: UPDATE, patch: {recordTTL: 60}, reasons: {recordTTL: CHANGED}}
  - propose: external-dns
    change: {targets: [edge.example.com.]}
    stored: {targets: [edge.example.com]}
    expect: {outcome: UPDATE, patch: {targets: [edge.example.com.]}}
  - propose: external-dns
    expect: {outcome: NO_CHANGE}
---
scenario: a network's short name matches its link, but only in the same project
source: https://github.com/hashicorp/terraform-provider-google/issues/377
policy:
  kind: gce.Firewall
  fields:
    network:
      compare:
        normalize: 'value.startsWith("https://") ? value : "https://www.googleapis.com/compute/v1/projects/shop/global/networks/" + value'
target: {network: main, priority: 1000}
steps:
  - propose: terraform
    desired: {network: "https://www.googleapis.com/compute/v1/projects/shop/global/networks/main", priority: 1000}
    expect: {outcome: NO_CHANGE}
  - propose: terraform
    change: {priority: 900}
    expect: {outcome: UPDATE, patch: {priority: 900}}
  - propose: terraform
    change: {network: "https://www.googleapis.com/compute/v1/projects/hub/global/networks/main"}
    expect:
      outcome: UPDATE
      patch: {network: "https://www.googleapis.com/compute/v1/projects/hub/global/networks/main"}
      reasons: {network: CHANGED}
---
scenario: a number matches the string that the API returns for it
source: https://github.com/strimzi/strimzi-kafka-operator/pull/2707
policy:
  kind: kafka.Connector
  fields:
    config["tasks.max"]: {compare: number}
target: {config: {tasks.max: "50", topics: orders}}
steps:
  - propose: strimzi
    desired: {config: {tasks.max: 50, topics: orders}}
    expect: {outcome: NO_CHANGE}
  - propose: strimzi
    change: {'config["tasks.max"]': 5}
    stored: {'config["tasks.max"]': "5"}
    expect: {outcome: UPDATE, patch: {config: {tasks.max: 5}}, reasons: {'config["tasks.max"]': CHANGED}}
  - propose: strimzi
    expect: {outcome: NO_CHANGE}
---
scenario: 64-bit integers keep every digit, and 1 equals 1.0
policy: {kind: storage.Quota}
target: {limitBytes: 9007199254740992, ratio: 1.0}
steps:
  - propose: operator
    desired: {limitBytes: 9007199254740992, ratio: 1}
    expect: {outcome: NO_CHANGE}
  # As doubles the two limits would be equal.
  - propose: operator
    change: {limitBytes: 9007199254740993}
    expect: {outcome: UPDATE, patch: {limitBytes: 9007199254740993}, reasons: {limitBytes: CHANGED}}
  - propose: operator
    change: {limitBytes: 9223372036854775807}
    expect: {outcome: UPDATE, patch: {limitBytes: 9223372036854775807}}
---
scenario: an expiry is compared as an instant, whatever its time zone
policy:
  kind: vault.Lease
  fields:
    expiresAt: {compare: timestamp}
  rules:
    - {path: expiresAt, mode: atLeast}
target: {expiresAt: "2030-03-01T00:00:00Z"}
steps:
  - propose: renewer
    desired: {expiresAt: "2030-03-01T01:00:00+01:00"}
    expect: {outcome: NO_CHANGE, reasons: {expiresAt: IN_SYNC}}
  # Earlier as text, later as an instant.
  - outside: {expiresAt: "2030-02-28T23:30:00-02:00"}
  - propose: renewer
    expect: {outcome: NO_CHANGE, reasons: {expiresAt: SATISFIED}}
  # Later as text, earlier as an instant.
  - outside: {expiresAt: "2030-03-01T03:00:00+09:00"}
  - propose: renewer
    expect: {patch: {expiresAt: "2030-03-01T01:00:00+01:00"}, reasons: {expiresAt: CHANGED}}
---
scenario: a number in scientific notation matches, and a word is compared exactly
policy:
  kind: kafka.Topic
  fields:
    config.*: {compare: number}
target: {config: {segment.bytes: "1.024E8", cleanup.policy: compact}}
steps:
  - propose: strimzi
    desired: {config: {segment.bytes: 102400000, cleanup.policy: compact}}
    expect: {outcome: NO_CHANGE}
  - outside: {'config["cleanup.policy"]': Compact}
  - propose: strimzi
    expect:
      patch: {config: {cleanup.policy: compact}}
      reasons: {'config["cleanup.policy"]': DRIFT_REVERTED, 'config["segment.bytes"]': IN_SYNC}
---
scenario: respelling a quantity is neither a conflict nor a deliberate change
policy:
  kind: core.Container
  fields:
    resources.*.*: {compare: quantity}
  rules:
    - {path: resources.requests, owner: vpa, others: onChange}
steps:
  - propose: helm
    desired: {resources: {requests: {cpu: 500m}, limits: {memory: 1Gi}}}
  - propose: platform
    desired: {resources: {limits: {memory: 1024Mi}}}
    expect: {outcome: NO_CHANGE}
  - outside: {resources.requests.cpu: 120m, resources.limits.memory: 2Gi}
  - propose: platform
    expect:
      patch: {resources: {limits: {memory: 1024Mi}}}
      reasons: {resources.limits.memory: DRIFT_REVERTED}
  - propose: helm
    change: {resources.requests.cpu: "0.5"}
    expect:
      outcome: NO_CHANGE
      reasons: {resources.requests.cpu: DRIFT_KEPT, resources.limits.memory: IN_SYNC}
---
scenario: the pattern with more literal segments wins, and other traits still add up
policy:
  kind: azure.Resource
  fields:
    tags.commit: {compare: exact}
    tags.*: {compare: caseless}
    "**.tier": {missingMeans: standard}
target: {tags: {owner: PLATFORM, commit: ABC123}}
steps:
  - propose: operator
    desired: {tags: {owner: platform, commit: abc123, tier: Standard}}
    expect:
      patch: {tags: {commit: abc123}}
      reasons: {tags.owner: IN_SYNC, tags.tier: IN_SYNC, tags.commit: CHANGED}
---
scenario: between equally literal patterns the one that sorts later wins, in either order
policy:
  kind: proxy.Listener
  fields:
    limits.*: {compare: quantity}
    "*.idle": {compare: duration}
target: {limits: {idle: 1k}, timeouts: {idle: 60s}}
steps:
  - propose: operator
    desired: {limits: {idle: "1000"}, timeouts: {idle: 1m}}
    expect: {outcome: NO_CHANGE}
  - policy:
      kind: proxy.Listener
      fields:
        "*.idle": {compare: duration}
        limits.*: {compare: quantity}
  - propose: operator
    expect: {outcome: NO_CHANGE, reasons: {limits.idle: IN_SYNC, timeouts.idle: IN_SYNC}}
