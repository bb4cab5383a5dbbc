scenario: a grown disk is kept where the current API puts its size
policy: atlas-cluster.policy.yaml
steps:
- propose: op
  desired:
    name: orders
    clusterType: REPLICASET
    replicationSpecs:
    - zoneName: Nordics
      regionConfigs:
      - providerName: AWS
        regionName: EU_NORTH_1
        priority: 7
        electableSpecs: {instanceSize: M30, nodeCount: 3, diskSizeGB: 40}
        autoScaling:
          compute: {enabled: true, scaleDownEnabled: true, minInstanceSize: M30, maxInstanceSize: M60}
          diskGB: {enabled: true}
- outside: {'replicationSpecs[0].regionConfigs[0].electableSpecs.diskSizeGB': 200}
- propose: op
  expect: {outcome: NO_CHANGE}
---
scenario: analytics nodes keep the tier that their own autoscaler chose
policy: atlas-cluster.policy.yaml
steps:
- propose: op
  desired:
    name: orders
    clusterType: REPLICASET
    replicationSpecs:
    - zoneName: Nordics
      regionConfigs:
      - providerName: AWS
        regionName: EU_NORTH_1
        priority: 7
        electableSpecs: {instanceSize: M30, nodeCount: 3}
        analyticsSpecs: {instanceSize: M30, nodeCount: 1}
        autoScaling:
          compute: {enabled: true, scaleDownEnabled: true, minInstanceSize: M30, maxInstanceSize: M60}
          diskGB: {enabled: true}
        analyticsAutoScaling:
          compute: {enabled: true, scaleDownEnabled: true, minInstanceSize: M30, maxInstanceSize: M60}
          diskGB: {enabled: true}
- outside: {'replicationSpecs[0].regionConfigs[0].analyticsSpecs.instanceSize': M60}
- propose: op
  expect: {outcome: NO_CHANGE}
---
scenario: a new region starts at the tier that the others have reached
policy: atlas-cluster.policy.yaml
steps:
- propose: op
  desired:
    name: orders
    clusterType: REPLICASET
    replicationSpecs:
    - zoneName: Nordics
      regionConfigs:
      - providerName: AWS
        regionName: EU_NORTH_1
        priority: 7
        electableSpecs: {instanceSize: M30, nodeCount: 3}
        autoScaling:
          compute: {enabled: true, scaleDownEnabled: true, minInstanceSize: M30, maxInstanceSize: M60}
          diskGB: {enabled: true}
- outside: {'replicationSpecs[0].regionConfigs[0].electableSpecs.instanceSize': M60}
- propose: op
  desired:
    name: orders
    clusterType: REPLICASET
    replicationSpecs:
    - zoneName: Nordics
      regionConfigs:
      - providerName: AWS
        regionName: EU_NORTH_1
        priority: 7
        electableSpecs: {instanceSize: M30, nodeCount: 3}
        autoScaling:
          compute: {enabled: true, scaleDownEnabled: true, minInstanceSize: M30, maxInstanceSize: M60}
          diskGB: {enabled: true}
      - providerName: AWS
        regionName: EU_SOUTH_1
        priority: 6
        electableSpecs: {instanceSize: M30, nodeCount: 3}
        autoScaling:
          compute: {enabled: true, scaleDownEnabled: true, minInstanceSize: M30, maxInstanceSize: M60}
          diskGB: {enabled: true}
  expect:
    target: {'replicationSpecs[0].regionConfigs[0].electableSpecs.instanceSize': M60, 'replicationSpecs[0].regionConfigs[1].electableSpecs.instanceSize': M60}
---
scenario: a cluster that scales from R40 to R80 can be created
policy: atlas-cluster.policy.yaml
steps:
- propose: op
  desired:
    name: orders
    clusterType: REPLICASET
    replicationSpecs:
    - zoneName: Nordics
      regionConfigs:
      - providerName: AWS
        regionName: EU_NORTH_1
        priority: 7
        electableSpecs: {instanceSize: R40, nodeCount: 3}
        autoScaling:
          compute: {enabled: true, scaleDownEnabled: true, minInstanceSize: R40, maxInstanceSize: R80}
  expect: {outcome: CREATE}
---
scenario: regions stay in falling order of priority
policy: atlas-cluster.policy.yaml
steps:
- propose: op
  desired:
    name: orders
    clusterType: REPLICASET
    replicationSpecs:
    - zoneName: Nordics
      regionConfigs:
      - providerName: AWS
        regionName: EU_NORTH_1
        priority: 7
        electableSpecs: {instanceSize: M30, nodeCount: 3}
- propose: op
  desired:
    name: orders
    clusterType: REPLICASET
    replicationSpecs:
    - zoneName: Nordics
      regionConfigs:
      - providerName: AWS
        regionName: EU_SOUTH_1
        priority: 7
        electableSpecs: {instanceSize: M30, nodeCount: 3}
      - providerName: AWS
        regionName: EU_NORTH_1
        priority: 6
        electableSpecs: {instanceSize: M30, nodeCount: 3}
  expect:
    target: {'replicationSpecs[0].regionConfigs[0].priority': 7, 'replicationSpecs[0].regionConfigs[1].priority': 6}
---
scenario: pausing is sent alone, other changes wait
policy: atlas-cluster.policy.yaml
target: {name: orders, clusterType: REPLICASET, paused: false, pitEnabled: true}
steps:
- propose: op
  desired: {name: orders, clusterType: REPLICASET, paused: false, pitEnabled: true}
- propose: op
  desired: {name: orders, clusterType: REPLICASET, paused: true, pitEnabled: false}
  expect:
    outcome: UPDATE
    patch: {paused: true}
---
scenario: taking the autoscaling block out switches autoscaling off explicitly
policy: atlas-cluster.policy.yaml
target:
  name: orders
  clusterType: REPLICASET
  replicationSpecs:
  - zoneName: Nordics
    regionConfigs:
    - providerName: AWS
      regionName: EU_NORTH_1
      priority: 7
      electableSpecs: {instanceSize: M30, nodeCount: 3, diskSizeGB: 80}
      autoScaling:
        compute: {enabled: true, scaleDownEnabled: true, minInstanceSize: M30, maxInstanceSize: M60}
        diskGB: {enabled: true}
  backupEnabled: true
steps:
- propose: op
  desired:
    name: orders
    clusterType: REPLICASET
    replicationSpecs:
    - zoneName: Nordics
      regionConfigs:
      - providerName: AWS
        regionName: EU_NORTH_1
        priority: 7
        electableSpecs: {instanceSize: M30, nodeCount: 3, diskSizeGB: 80}
        autoScaling:
          compute: {enabled: true, scaleDownEnabled: true, minInstanceSize: M30, maxInstanceSize: M60}
          diskGB: {enabled: true}
    backupEnabled: true
- propose: op
  desired:
    name: orders
    clusterType: REPLICASET
    replicationSpecs:
    - zoneName: Nordics
      regionConfigs:
      - providerName: AWS
        regionName: EU_NORTH_1
        priority: 7
        electableSpecs: {instanceSize: M30, nodeCount: 3, diskSizeGB: 120}
    backupEnabled: false
    encryptionAtRestProvider: AZURE
    mongoDBMajorVersion: '8.2'
    pitEnabled: true
    biConnector: {enabled: true, readPreference: ANALYTICS}
    tags:
    - {key: team, value: ops}
    labels:
    - {key: tier, value: gold}
    terminationProtectionEnabled: true
  expect:
    outcome: UPDATE
    target:
      backupEnabled: false
      encryptionAtRestProvider: AZURE
      mongoDBMajorVersion: '8.2'
      pitEnabled: true
      biConnector: {enabled: true, readPreference: ANALYTICS}
      tags:
      - {key: team, value: ops}
      labels:
      - {key: tier, value: gold}
      terminationProtectionEnabled: true
      replicationSpecs[0].regionConfigs[0].autoScaling.compute.enabled: false
      replicationSpecs[0].regionConfigs[0].autoScaling.diskGB.enabled: false
---
scenario: switching compute scaling off sends no bounds
policy: atlas-cluster.policy.yaml
target:
  name: orders
  clusterType: REPLICASET
  replicationSpecs:
  - zoneName: Nordics
    regionConfigs:
    - providerName: AWS
      regionName: EU_NORTH_1
      priority: 7
      electableSpecs: {instanceSize: M30, nodeCount: 3}
      readOnlySpecs: {instanceSize: M30, nodeCount: 2}
      analyticsSpecs: {instanceSize: M30, nodeCount: 2}
      autoScaling:
        compute: {enabled: true, scaleDownEnabled: true, minInstanceSize: M30, maxInstanceSize: M60}
  diskSizeGB: 60
steps:
- propose: op
  desired:
    name: orders
    clusterType: REPLICASET
    replicationSpecs:
    - zoneName: Nordics
      regionConfigs:
      - providerName: AWS
        regionName: EU_NORTH_1
        priority: 7
        electableSpecs: {instanceSize: M30, nodeCount: 3}
        readOnlySpecs: {instanceSize: M30, nodeCount: 2}
        analyticsSpecs: {instanceSize: M30, nodeCount: 2}
        autoScaling:
          compute: {enabled: true, scaleDownEnabled: true, minInstanceSize: M30, maxInstanceSize: M60}
    diskSizeGB: 60
- propose: op
  desired:
    name: orders
    clusterType: REPLICASET
    replicationSpecs:
    - zoneName: Nordics
      regionConfigs:
      - providerName: AWS
        regionName: EU_NORTH_1
        priority: 7
        electableSpecs: {instanceSize: M30, nodeCount: 3}
        readOnlySpecs: {instanceSize: M30, nodeCount: 2}
        analyticsSpecs: {instanceSize: M30, nodeCount: 2}
        autoScaling:
          compute: {enabled: false, scaleDownEnabled: false, minInstanceSize: M30, maxInstanceSize: M60}
    diskSizeGB: 60
  expect:
    outcome: UPDATE
    target: {'replicationSpecs[0].regionConfigs[0].autoScaling.compute.minInstanceSize': null, 'replicationSpecs[0].regionConfigs[0].autoScaling.compute.maxInstanceSize': null}
---
scenario: the minimum is not sent while scaling down is off
policy: atlas-cluster.policy.yaml
target:
  name: orders
  clusterType: REPLICASET
  replicationSpecs:
  - zoneName: Nordics
    regionConfigs:
    - providerName: AWS
      regionName: EU_NORTH_1
      priority: 7
      electableSpecs: {instanceSize: M30, nodeCount: 3}
      autoScaling:
        diskGB: {enabled: false}
        compute: {scaleDownEnabled: false, minInstanceSize: M20}
steps:
- propose: op
  desired:
    name: orders
    clusterType: REPLICASET
    replicationSpecs:
    - zoneName: Nordics
      regionConfigs:
      - providerName: AWS
        regionName: EU_NORTH_1
        priority: 7
        electableSpecs: {instanceSize: M30, nodeCount: 3}
        autoScaling:
          diskGB: {enabled: false}
          compute: {scaleDownEnabled: false, minInstanceSize: M20}
- propose: op
  desired:
    name: orders
    clusterType: REPLICASET
    replicationSpecs:
    - zoneName: Nordics
      regionConfigs:
      - providerName: AWS
        regionName: EU_NORTH_1
        priority: 7
        electableSpecs: {instanceSize: M30, nodeCount: 3}
        autoScaling:
          diskGB: {enabled: false}
          compute: {scaleDownEnabled: false, minInstanceSize: M30}
  expect: {outcome: NO_CHANGE}
---
scenario: a read-only region and a new shard keep up with the autoscaler, and a larger disk goes everywhere
policy: atlas-cluster.policy.yaml
steps:
- propose: op
  desired:
    id: from-an-export
    replicationSpecs:
    - regionConfigs:
      - &north
        providerName: AWS
        regionName: EU_NORTH_1
        electableSpecs: {instanceSize: M30, nodeCount: 3, diskSizeGB: 40}
        autoScaling: {compute: {enabled: true, maxInstanceSize: M100}, diskGB: {enabled: true}}
      - providerName: AWS
        regionName: EU_SOUTH_1
        readOnlySpecs: {instanceSize: M30, nodeCount: 1, diskSizeGB: 40}
  expect: {outcome: CREATE, reasons: {id: NEVER_SENT}}
- outside:
    replicationSpecs[0].regionConfigs[0].electableSpecs: {instanceSize: M90, nodeCount: 3, diskSizeGB: 200}
    replicationSpecs[0].regionConfigs[1].readOnlySpecs: {instanceSize: M90, nodeCount: 1, diskSizeGB: 200}
- propose: op
  expect: {outcome: NO_CHANGE}
- propose: op
  change: {'replicationSpecs[1]': {regionConfigs: [*north]}}
  expect:
    target:
      replicationSpecs[0].regionConfigs[1].readOnlySpecs: {instanceSize: M90, nodeCount: 1, diskSizeGB: 200}
      replicationSpecs[1].regionConfigs[0].electableSpecs: {instanceSize: M30, nodeCount: 3, diskSizeGB: 200}
- propose: op
  change:
    replicationSpecs[0].regionConfigs[0].electableSpecs.diskSizeGB: 300
    replicationSpecs[1].regionConfigs[0].electableSpecs.diskSizeGB: 300
  expect:
    target:
      replicationSpecs[0].regionConfigs[1].readOnlySpecs.diskSizeGB: 300
      replicationSpecs[1].regionConfigs[0].electableSpecs.diskSizeGB: 300
---
scenario: a new primary region, and a move to another, keep the tier and the disk
policy: atlas-cluster.policy.yaml
steps:
- propose: op
  desired:
    replicationSpecs:
    - regionConfigs:
      - &north
        providerName: AWS
        regionName: EU_NORTH_1
        electableSpecs: {instanceSize: M30, diskSizeGB: 40}
        autoScaling: {compute: {enabled: true, maxInstanceSize: M60}, diskGB: {enabled: true}}
- outside: {'replicationSpecs[0].regionConfigs[0].electableSpecs': &grown {instanceSize: M50, diskSizeGB: 200}}
- propose: op
  change:
    replicationSpecs[0].regionConfigs: [*north, *north]
    replicationSpecs[0].regionConfigs[0].regionName: EU_SOUTH_1
  expect:
    target:
      replicationSpecs[0].regionConfigs[0].regionName: EU_SOUTH_1
      replicationSpecs[0].regionConfigs[0].electableSpecs: *grown
- propose: op
  expect: {outcome: NO_CHANGE}
- propose: op
  change:
    replicationSpecs[0].regionConfigs: [*north]
    replicationSpecs[0].regionConfigs[0].regionName: EU_WEST_1
  expect:
    target:
      replicationSpecs[0].regionConfigs[0].regionName: EU_WEST_1
      replicationSpecs[0].regionConfigs[0].electableSpecs: *grown
- propose: op
  expect: {outcome: NO_CHANGE}
---
scenario: switching analytics scaling off sends no bounds, and the declared tier
policy: atlas-cluster.policy.yaml
steps:
- propose: op
  desired:
    replicationSpecs:
    - regionConfigs:
      - providerName: AWS
        regionName: EU_NORTH_1
        analyticsSpecs: {instanceSize: M30}
        analyticsAutoScaling: {compute: {enabled: true, minInstanceSize: M30, maxInstanceSize: M60}}
- outside: {'replicationSpecs[0].regionConfigs[0].analyticsSpecs.instanceSize': M50}
- propose: op
  change: {'replicationSpecs[0].regionConfigs[0].analyticsAutoScaling.compute.enabled': false}
  expect:
    target:
      replicationSpecs[0].regionConfigs[0].analyticsSpecs: {instanceSize: M30}
      replicationSpecs[0].regionConfigs[0].analyticsAutoScaling: {compute: {enabled: false}}
---
scenario: a block with no nodes does not set the tier of one that has some
policy: atlas-cluster.policy.yaml
target:
  replicationSpecs:
  - regionConfigs:
    - {providerName: AWS, regionName: A, analyticsSpecs: {instanceSize: M30, nodeCount: 0}}
    - &south {providerName: AWS, regionName: B, analyticsSpecs: {instanceSize: M50, nodeCount: 1}}
steps:
- propose: op
  desired: {backupEnabled: true, replicationSpecs: [{regionConfigs: [*south]}]}
  expect: {target: {'replicationSpecs[0].regionConfigs[1].analyticsSpecs.instanceSize': M50}}
- propose: op
  change: {'replicationSpecs[0].regionConfigs[0].analyticsSpecs.instanceSize': M60}
  expect: {target: {'replicationSpecs[0].regionConfigs[1].analyticsSpecs.instanceSize': M60}}
---
scenario: a move to another region takes a higher tier that is declared, and keeps an autoscaled one
policy: atlas-cluster.policy.yaml
steps:
- propose: op
  desired:
    replicationSpecs:
    - regionConfigs:
      - providerName: AWS
        regionName: A
        electableSpecs: {instanceSize: M30, nodeCount: 3}
        analyticsSpecs: {instanceSize: M30, nodeCount: 1}
        autoScaling: &scaling {compute: {enabled: true, maxInstanceSize: M80}}
        analyticsAutoScaling: *scaling
- outside:
    replicationSpecs[0].regionConfigs[0].electableSpecs.instanceSize: M50
    replicationSpecs[0].regionConfigs[0].analyticsSpecs.instanceSize: M50
- propose: op
  change:
    replicationSpecs[0].regionConfigs[0].regionName: B
    replicationSpecs[0].regionConfigs[0].electableSpecs.instanceSize: M60
  expect:
    target:
      replicationSpecs[0].regionConfigs[0].electableSpecs.instanceSize: M60
      replicationSpecs[0].regionConfigs[0].analyticsSpecs.instanceSize: M50
- {propose: op, expect: {outcome: NO_CHANGE}}
---
scenario: taking out the first zone does not give its sizes to the second
policy: atlas-cluster.policy.yaml
steps:
- propose: op
  desired:
    replicationSpecs:
    - {zoneName: EU, regionConfigs: [{providerName: AWS, regionName: A, electableSpecs: {instanceSize: M30}}]}
    - &us {zoneName: US, regionConfigs: [{providerName: AWS, regionName: B, electableSpecs: {instanceSize: M60}}]}
- propose: op
  desired: {replicationSpecs: [*us]}
  expect: {outcome: BLOCKED, says: make this change in Atlas first}
- replace: {replicationSpecs: [*us]}
- {propose: op, expect: {outcome: NO_CHANGE}}
- {propose: op, change: {'replicationSpecs[0].zoneName': Americas}, expect: {outcome: UPDATE}}
---
scenario: dropped read-only nodes go, and a dropped pause ends
policy: atlas-cluster.policy.yaml
steps:
- propose: op
  desired: {paused: true, replicationSpecs: [{regionConfigs: [{regionName: A, readOnlySpecs: {nodeCount: 2}}]}]}
- propose: op
  desired: {replicationSpecs: [{regionConfigs: [{regionName: A}]}]}
  expect: {patch: {paused: false}}
- propose: op
  expect: {target: {'replicationSpecs[0].regionConfigs[0].readOnlySpecs': {nodeCount: 0}}}
---
scenario: a new region follows the leader, whatever tier it asks for
policy: atlas-cluster.policy.yaml
target:
  replicationSpecs:
    - regionConfigs:
        - &leader {regionName: A, electableSpecs: {instanceSize: M30}, autoScaling: &scales {compute: {enabled: true}}}
steps:
  - propose: op
    desired:
      replicationSpecs: [{regionConfigs: [*leader, {regionName: B, electableSpecs: {instanceSize: FLEX}, autoScaling: *scales}]}]
    expect:
      target:
        replicationSpecs: [{regionConfigs: [*leader, {regionName: B, electableSpecs: {instanceSize: M30}, autoScaling: *scales}]}]
