scenario: in the API's shape, the count is the autoscaler's only while it is enabled
policy: gke-node-pool.policy.yaml
target: {etag: a, nodeCount: 7, status: RUNNING, autoscaling: {enabled: true, maxNodeCount: 9}}
steps:
  - propose: op
    desired: {nodeCount: 3, status: PROVISIONING, autoscaling: {enabled: true, minNodeCount: 0, maxNodeCount: 9}}
    expect: {outcome: NO_CHANGE, owners: {nodeCount: cluster-autoscaler}}
  - propose: op
    change: {autoscaling.enabled: false}
    stored: {autoscaling: {maxNodeCount: 9}}
    expect: {patch: {etag: a, nodeCount: 3, autoscaling: {enabled: false}}}
  - propose: op
    expect: {outcome: NO_CHANGE}
---
scenario: dropping the autoscaling object disables it
policy: gke-node-pool.policy.yaml
steps:
  - propose: op
    desired: {name: web, autoscaling: {enabled: true, maxNodeCount: 9}}
  - propose: op
    desired: {name: web}
    expect: {patch: {autoscaling: {enabled: false, maxNodeCount: null}}}
---
scenario: a version that upgraded itself is never lowered
policy: gke-node-pool.policy.yaml
target: {version: 1.33.5-gke.1200000}
steps:
  - propose: op
    desired: {version: 1.33.5-gke.900000}
    expect: {outcome: NO_CHANGE, reasons: {version: SATISFIED}}
  - propose: op
    desired: {version: 1.33.5}
    expect: {outcome: NO_CHANGE}
  - propose: op
    desired: {version: "1.33"}
    expect: {outcome: NO_CHANGE}
  - propose: op
    desired: {version: "1.34"}
    stored: {version: 1.34.0-gke.100}
    expect: {patch: {version: "1.34"}}
  - propose: op
    desired: {version: latest}
    stored: {version: 1.34.1-gke.100}
    expect: {patch: {version: latest}}
  - outside: {version: 1.34.2-gke.100}
  - propose: op
    expect: {outcome: NO_CHANGE}
---
scenario: limits in total replace those for each zone, and the other way round
policy: gke-node-pool.policy.yaml
target: {autoscaling: {enabled: true, minNodeCount: 1, maxNodeCount: 3}}
steps:
  - propose: op
    desired: {autoscaling: {enabled: true, totalMaxNodeCount: 9}}
    expect: {target: {autoscaling: {enabled: true, totalMaxNodeCount: 9}}}
  - outside: {autoscaling.totalMinNodeCount: 2}
  - propose: op
    desired: {autoscaling: {enabled: true, maxNodeCount: 3}}
    expect: {target: {autoscaling: {enabled: true, maxNodeCount: 3}}}
---
scenario: nested output is not sent, and a number equals the string that comes back
policy: gke-node-pool.policy.yaml
target:
  config: {effectiveCgroupMode: EFFECTIVE_CGROUP_MODE_V2, accelerators: [{acceleratorCount: "1"}]}
  maxPodsConstraint: {maxPodsPerNode: "110"}
steps:
  - propose: op
    desired:
      config: {effectiveCgroupMode: EFFECTIVE_CGROUP_MODE_V1, accelerators: [{acceleratorCount: 1}]}
      maxPodsConstraint: {maxPodsPerNode: 110}
    expect: {patch: null}
