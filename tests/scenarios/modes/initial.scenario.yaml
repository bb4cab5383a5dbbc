scenario: a starting task count is sent on creation and left out of later updates
source: https://github.com/aws/aws-cdk/issues/3919
policy:
  kind: ecs.Service
  fields:
    Tags: {keys: [Key]}
  rules:
    - {path: DesiredCount, mode: initial}
steps:
  - propose: cdk
    desired: {DesiredCount: 1, Tags: [{Key: team, Value: search}]}
    expect:
      outcome: CREATE
      patch: {DesiredCount: 1, Tags: [{Key: team, Value: search}]}
      reasons: {DesiredCount: CREATED}
  - outside: {DesiredCount: 40}
  - propose: cdk
    change: {'Tags[Key="team"].Value': checkout}
    expect:
      outcome: UPDATE
      patch: {Tags: [{Key: team, Value: checkout}]}
      reasons: {DesiredCount: INITIAL_ONLY, 'Tags[Key="team"].Value': CHANGED}
      target: {DesiredCount: 40}
---
scenario: zones chosen at creation are not forced back after a failover
source: https://github.com/crossplane-contrib/provider-upjet-azure/issues/1089
policy:
  kind: azure.FlexibleServer
  rules:
    - path: [zone, highAvailability.standbyAvailabilityZone]
      mode: initial
      because: a failover swaps the zones
steps:
  - propose: provider-azure
    desired: {zone: "2", highAvailability: {mode: ZoneRedundant, standbyAvailabilityZone: "3"}, backupRetentionDays: 7}
    expect: {outcome: CREATE, target: {zone: "2", highAvailability.standbyAvailabilityZone: "3"}}
  - outside: {zone: "3", highAvailability.standbyAvailabilityZone: "2"}
  - propose: provider-azure
    expect:
      outcome: NO_CHANGE
      reasons: {zone: INITIAL_ONLY, highAvailability.standbyAvailabilityZone: INITIAL_ONLY}
      says: [a failover swaps the zones]
  - propose: provider-azure
    change: {backupRetentionDays: 14}
    expect: {outcome: UPDATE, patch: {backupRetentionDays: 14}, reasons: {backupRetentionDays: CHANGED}}
