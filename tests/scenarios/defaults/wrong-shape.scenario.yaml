scenario: a node group that is still in its envelope is rejected
policy: {kind: eks.Nodegroup, extends: builtin/eks.Nodegroup}
target: {nodegroup: {nodegroupName: web, scalingConfig: {minSize: 1, maxSize: 10, desiredSize: 8}}}
steps:
  - propose: script
    desired: {scalingConfig: {desiredSize: 2, maxSize: 20}}
    expect: {outcome: REJECTED, patch: null, says: nodegroup}
---
scenario: a list where the rule expects an object does not switch the rule off
policy: {kind: eks.Nodegroup, extends: builtin/eks.Nodegroup}
target: {scalingConfig: [{minSize: 1, maxSize: 10, desiredSize: 8}]}
steps:
  - propose: crossplane
    desired: {scalingConfig: [{minSize: 1, maxSize: 20, desiredSize: 2}]}
    expect: {patch: null, says: scalingConfig}
---
scenario: an answer that lists the resource is rejected, whatever else it has
policy: {kind: db, rules: [{path: AllocatedStorage, mode: atLeast}]}
target: {DBInstances: [{AllocatedStorage: 500}], ResponseMetadata: {HTTPStatusCode: 200}}
steps:
  - {propose: script, desired: {AllocatedStorage: 100}, expect: {outcome: REJECTED, says: DBInstances}}
---
scenario: a resource that only repeats a name further down is no envelope
policy: {kind: pool, rules: [{path: size, mode: onChange}]}
target: {name: web, status: {size: 3}}
steps:
  - {propose: op, desired: {name: web, size: 3}, expect: {patch: {size: 3}}}
---
scenario: a list in only one document blocks that field, and the others go on
policy: {kind: pool, rules: [{path: scaling.size, owner: scaler}]}
target: {scaling: [{size: 8}], image: one}
steps:
  - {propose: op, desired: {scaling: {size: 2}, image: two}, expect: {patch: {image: two}, reasons: {scaling: POLICY_ERROR}}}
  - {replace: {scaling: {size: 8}, image: two}}
  - {propose: op, desired: {scaling: [{size: 2}], image: two}, expect: {patch: null, outcome: BLOCKED}}
---
scenario: a desired document in an envelope drops nothing
policy: {kind: core.ConfigMap, extends: builtin/core.ConfigMap}
steps:
  - {propose: op, desired: {metadata: {name: p}, data: {k: a}}}
  - propose: op
    desired: {configMap: {metadata: {name: p}, data: {k: b}}}
    expect: {outcome: REJECTED, says: configMap}
---
scenario: a new member that repeats one name of the resource is no envelope
policy: {kind: pool, rules: [{path: size, mode: onChange}]}
target: {name: web, size: 3}
steps:
  - {propose: backup, desired: {backup: {size: 1}}, expect: {patch: {backup: {size: 1}}}}
---
scenario: an error's body is not live
policy: {kind: core.ConfigMap, extends: builtin/core.ConfigMap}
target: {apiVersion: v1, kind: Status, status: Failure, code: 404, metadata: {}}
steps:
  - {propose: op, desired: {kind: ConfigMap, data: {k: a}}, expect: {outcome: REJECTED, says: Status}}
