scenario: the version, the configuration and the tags are three calls
policy: eks-nodegroup.policy.yaml
steps:
  - propose: op
    desired: {version: "1.33", releaseVersion: 1.33.5-1, labels: {tier: web}, status: ACTIVE}
  - propose: op
    desired: {version: "1.34", releaseVersion: 1.34.1-1, labels: {team: shop}, tags: {cost: shop}}
    write: accepted
    expect: {updateGroup: version, patch: {version: "1.34", releaseVersion: 1.34.1-1}}
  - propose: op
    expect: {outcome: WAIT}
  - outside: {version: "1.34", releaseVersion: 1.34.1-1}
  - propose: op
    expect: {updateGroup: config, patch: {labels: {team: shop, tier: null}}}
  - propose: op
    expect: {updateGroup: tags, patch: {tags: {cost: shop}}}
  - outside: {version: "1.35", releaseVersion: 1.35.0-1}
  - propose: op
    expect: {outcome: NO_CHANGE}
---
scenario: what no update call takes needs a replacement
policy: eks-nodegroup.policy.yaml
target: {diskSize: 20, subnets: [b, a], instanceTypes: [m5.large]}
steps:
  - propose: op
    desired: {diskSize: 20, subnets: [a, b], instanceTypes: [m5.large]}
    expect: {outcome: NO_CHANGE}
  - propose: op
    desired: {diskSize: 40, subnets: [a], instanceTypes: [m6i.large]}
    expect:
      outcome: BLOCKED
      reasons:
        diskSize: NEEDS_REPLACEMENT
        subnets[="b"]: NEEDS_REPLACEMENT
        instanceTypes[="m6i.large"]: NEEDS_REPLACEMENT
---
scenario: each limit of node repair switches between a count and a percentage by itself
policy: eks-nodegroup.policy.yaml
target: {nodeRepairConfig: {enabled: true, maxUnhealthyNodeThresholdCount: 2, maxParallelNodesRepairedCount: 1}}
steps:
  - propose: op
    desired: {nodeRepairConfig: {maxUnhealthyNodeThresholdPercentage: 20}}
    expect:
      target: {nodeRepairConfig: {enabled: true, maxUnhealthyNodeThresholdPercentage: 20, maxParallelNodesRepairedCount: 1}}
