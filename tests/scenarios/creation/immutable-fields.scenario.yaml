scenario: a change that needs a new object is named and does not hold up the rest
source: https://github.com/dragonflydb/dragonfly-operator/pull/519
policy:
  kind: apps.StatefulSet
  rules:
    - {path: spec.volumeClaimTemplates, mode: immutable}
steps:
  - propose: cache-operator
    desired: {spec: {replicas: 2, volumeClaimTemplates: [{spec: {resources: {requests: {storage: 10Gi}}}}]}}
    expect: {outcome: CREATE}
  - propose: cache-operator
    desired: {spec: {replicas: 3, volumeClaimTemplates: [{spec: {resources: {requests: {storage: 20Gi}}}}]}}
    expect:
      outcome: UPDATE
      patch: {spec: {replicas: 3}}
      reasons: {spec.volumeClaimTemplates: NEEDS_REPLACEMENT, spec.replicas: CHANGED}
  - propose: cache-operator
    expect: {outcome: BLOCKED, reasons: {spec.volumeClaimTemplates: NEEDS_REPLACEMENT}}
  - replace: null
  - propose: cache-operator
    expect:
      outcome: CREATE
      patch: {spec: {replicas: 3, volumeClaimTemplates: [{spec: {resources: {requests: {storage: 20Gi}}}}]}}
---
scenario: taints that the platform adds to an immutable block are no conflict
source: https://github.com/GoogleCloudPlatform/k8s-config-connector/issues/576
policy:
  kind: gke.Cluster
  rules:
    - {path: [enableAutopilot, nodeConfig], mode: immutable}
steps:
  - propose: config-connector
    desired: {enableAutopilot: true, releaseChannel: {channel: REGULAR}}
    expect: {outcome: CREATE}
  - outside: {nodeConfig: {taint: [{key: cloud.google.com/gke-spot, value: "true", effect: NO_SCHEDULE}]}}
  - propose: config-connector
    expect: {outcome: NO_CHANGE, warnings: []}
  - propose: config-connector
    change: {releaseChannel.channel: STABLE}
    expect:
      outcome: UPDATE
      patch: {releaseChannel: {channel: STABLE}}
      reasons: {releaseChannel.channel: CHANGED}
  # An immutable field that the user really changes is still reported.
  - propose: config-connector
    change: {enableAutopilot: false}
    expect: {outcome: BLOCKED, reasons: {enableAutopilot: NEEDS_REPLACEMENT}}
---
scenario: a normalised immutable value asks for a replacement only when it really differs
policy:
  kind: gce.Disk
  fields:
    zone:
      compare: {normalize: 'value.startsWith("zones/") ? value : "zones/" + value'}
    type: {compare: caseless}
  rules:
    - {path: [zone, type], mode: immutable}
target: {zone: zones/europe-west1-b, type: PD-SSD, sizeGb: 10}
steps:
  - propose: operator
    desired: {zone: europe-west1-b, type: pd-ssd, sizeGb: 20}
    expect: {patch: {sizeGb: 20}, reasons: {zone: IN_SYNC, type: IN_SYNC}}
  - propose: operator
    change: {zone: europe-west1-c}
    expect: {outcome: BLOCKED, reasons: {zone: NEEDS_REPLACEMENT}, requeueAfter: 5m}
---
scenario: a new item in an immutable list needs a replacement while one with an immutable field is created
policy:
  kind: k
  fields: {disks: {keys: [name]}, nics: {keys: [name]}}
  rules: [{path: disks, mode: immutable}, {path: 'nics[*].subnet', mode: immutable}]
steps:
  - {propose: a, desired: {disks: [{name: boot, gb: 10}], nics: [{name: n0, subnet: s}]}}
  - propose: a
    change: {'disks[name="data"].gb': 50, 'nics[name="n1"].subnet': t}
    expect:
      patch: {nics: [{name: n0, subnet: s}, {name: n1, subnet: t}]}
      reasons: {'disks[name="data"]': NEEDS_REPLACEMENT, 'disks[name="data"].gb': NEEDS_REPLACEMENT, 'nics[name="n1"].subnet': CREATED}
      requeueAfter: 5m
---
scenario: dropping an immutable field stays blocked until the policy relents, and never keeps
policy:
  kind: k
  rules: [{path: kms, mode: immutable, onDrop: remove}, {path: note, mode: never, onDrop: remove}]
target: {name: n, kms: key, note: hi}
steps:
  - {propose: a, desired: {name: n, kms: key, note: hi}}
  - {propose: a, desired: {name: n}, expect: {outcome: BLOCKED, reasons: {kms: NEEDS_REPLACEMENT, note: RELEASED}}}
  - {propose: a, expect: {outcome: BLOCKED}}
  - policy: {kind: k}
  - {propose: a, expect: {patch: {kms: null}}}
---
scenario: an immutable field that equals live is not told to declare the live value
policy:
  kind: example.Thing
  fields: {a: {pending: "live.?q"}}
  rules: [{path: a, mode: immutable}]
target: {a: 1, q: 2}
steps:
  - propose: m
    desired: {a: 1}
    expect: {hides: [declare the live value]}
