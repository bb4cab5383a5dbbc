scenario: a missing key is a value of its own, and keys are shown in the policy's order
policy:
  kind: core.Pod
  fields:
    tolerations: {keys: [key, effect]}
target: {tolerations: [{effect: NoSchedule, key: gpu, operator: Exists}]}
steps:
  - propose: scheduler
    desired: {tolerations: [{key: gpu, operator: Exists}]}
    expect:
      patch: {tolerations: [{effect: NoSchedule, key: gpu, operator: Exists}, {key: gpu, operator: Exists}]}
      reasons: {'tolerations[key="gpu",effect=null]': CREATED}
  - propose: scheduler
    desired: {tolerations: [{effect: NoExecute, key: gpu, operator: Exists}]}
    expect:
      patch:
        tolerations:
          - {effect: NoSchedule, key: gpu, operator: Exists}
          - {effect: NoExecute, key: gpu, operator: Exists}
      reasons:
        tolerations[key="gpu",effect=null]: DROPPED
        tolerations[key="gpu",effect="NoExecute"]: CREATED
---
scenario: a keyed list that holds a scalar is one field
policy:
  kind: compose.Service
  fields:
    ports: {keys: [target]}
target: {ports: ["8080:80"]}
steps:
  - propose: stack
    desired: {ports: ["8443:443", {target: 53}]}
    expect: {patch: {ports: ["8443:443", {target: 53}]}, reasons: {ports: CHANGED}}
  - propose: debug
    desired: {ports: ["9229:9229"]}
    expect: {outcome: BLOCKED, reasons: {ports: OWNED_BY_OTHER}, owners: {ports: stack}}
---
scenario: a rule on a list decides whether an item may be added, and the item's fields share the reason
policy:
  kind: gce.Instance
  fields:
    nics: {keys: [name]}
    disks: {keys: [name]}
    licenses: {list: set}
  rules:
    - {path: nics, mode: immutable}
    - {path: disks, mode: initial}
    - {path: licenses, mode: never}
steps:
  - propose: operator
    desired: {nics: [{name: nic0, network: main}], disks: [{name: boot, sizeGb: 10}], licenses: [debian]}
    expect:
      outcome: CREATE
      patch: {nics: [{name: nic0, network: main}], disks: [{name: boot, sizeGb: 10}]}
  - propose: operator
    change:
      nics[name="nic1"]: {name: nic1, network: backup}
      disks[name="data"]: {name: data, sizeGb: 500}
    expect:
      outcome: BLOCKED
      reasons:
        nics[name="nic1"]: NEEDS_REPLACEMENT
        nics[name="nic1"].network: NEEDS_REPLACEMENT
        disks[name="data"]: INITIAL_ONLY
        disks[name="data"].sizeGb: INITIAL_ONLY
        licenses[="debian"]: NEVER_SENT
---
scenario: caseless keys find their item, and untouched items keep the target's spelling
policy:
  kind: gateway.Route
  fields:
    headers: {keys: [name]}
    headers[*].name: {compare: caseless}
target: {headers: [{name: x-frame-options, value: DENY}]}
steps:
  - propose: gateway
    desired: {headers: [{name: X-Frame-Options, value: DENY}]}
    expect: {outcome: NO_CHANGE, reasons: {'headers[name="X-Frame-Options"].value': IN_SYNC}}
  - propose: gateway
    desired: {headers: [{name: X-Frame-Options, value: DENY}, {name: Cache-Control, value: no-store}]}
    expect:
      patch: {headers: [{name: x-frame-options, value: DENY}, {name: Cache-Control, value: no-store}]}
      reasons: {'headers[name="Cache-Control"]': CREATED}
  # Another spelling of the key is no way round the claim.
  - propose: team
    desired: {headers: [{name: X-FRAME-OPTIONS, value: SAMEORIGIN}]}
    expect:
      outcome: BLOCKED
      reasons: {'headers[name="X-FRAME-OPTIONS"].value': OWNED_BY_OTHER}
      owners: {'headers[name="X-FRAME-OPTIONS"].value': gateway}
---
scenario: paths show keys in the policy's order and the caller's spelling
policy: {kind: k, fields: {ports: {keys: [protocol, port]}, 'ports[*].protocol': {compare: caseless}}}
target: {ports: [{port: 53, protocol: UDP, name: a}, {port: 80, protocol: TCP, name: b}, {port: 9, name: c}]}
steps:
  - propose: a
    desired: {ports: [{port: 53, protocol: udp, name: dns}, {port: 80, protocol: tcp, name: b}, {port: 9, name: d}]}
    expect:
      reasons: {'ports[protocol="udp",port=53].name': CHANGED, 'ports[protocol=null,port=9].name': CHANGED}
      target: {'ports[1].protocol': TCP, 'ports[0].name': dns}
  - {propose: b, desired: {ports: [{port: 53, protocol: Udp, name: z}]}, expect: {reasons: {'ports[protocol="Udp",port=53].name': OWNED_BY_OTHER}}}
---
scenario: a keyed list of scalars is claimed as one value
policy: {kind: k, fields: {hosts: {keys: [name]}}}
steps:
  - {propose: a, desired: {hosts: [x, y]}}
  - {propose: b, desired: {hosts: [z]}, expect: {outcome: BLOCKED, reasons: {hosts: OWNED_BY_OTHER}}}
  - {propose: b, desired: {hosts: [{name: z}]}, expect: {outcome: BLOCKED, patch: null}}
  - {propose: a, desired: {hosts: [{name: x}]}, expect: {patch: {hosts: [{name: x}]}}}
  - {propose: a, expect: {outcome: NO_CHANGE}}
---
scenario: a server-assigned id is carried along and goes with its dropped item
policy: {kind: k, versionField: etag, fields: {rules: {keys: [name]}}}
target: {etag: "1"}
steps:
  - {propose: a, desired: {etag: old, rules: [{name: ssh, port: 22}, {name: web, port: 80}]}, stored: {etag: "2", 'rules[0].id': r1, 'rules[1].id': r2}}
  - {propose: a, desired: {rules: [{name: web, port: 443}]}, expect: {patch: {etag: "2", rules: [{name: web, port: 443, id: r2}]}, reasons: {'rules[name="ssh"]': DROPPED}}}
  - {propose: b, desired: {etag: other}, allOrNothing: true, expect: {outcome: NO_CHANGE}}
---
scenario: a null item stays in an atomic list, and is passed over in a keyed one
policy:
  kind: example.Thing
  fields: {ports: {keys: [port]}}
target: {ports: [{port: 22}]}
steps:
  - propose: app
    desired: {weights: [1, null, 3], ports: [null, {port: 80}]}
    expect: {patch: {weights: [1, null, 3], ports: [{port: 22}, {port: 80}]}}
---
scenario: a firewall rule that comes back without its ports is not revoked and added again
source: https://github.com/aws-controllers-k8s/community/issues/2951
policy:
  kind: ec2.SecurityGroup
  fields:
    ingressRules: {keys: [ipProtocol, fromPort, toPort]}
    ingressRules[*].fromPort: {missingMeans: 0}
    ingressRules[*].toPort: {missingMeans: 0}
target: {ingressRules: [{ipProtocol: "-1", ipRanges: [{cidrIP: 10.0.0.0/16}]}]}
steps:
  - propose: ack-ec2
    desired: {ingressRules: [{ipProtocol: "-1", fromPort: 0, toPort: 0, ipRanges: [{cidrIP: 10.0.0.0/16}]}]}
    expect: {outcome: NO_CHANGE}
  - propose: ack-ec2
    change:
      ingressRules:
        - {ipProtocol: "-1", fromPort: 0, toPort: 0, ipRanges: [{cidrIP: 10.0.0.0/16}]}
        - {ipProtocol: tcp, fromPort: 443, toPort: 443, ipRanges: [{cidrIP: 10.1.0.0/16}]}
    expect:
      outcome: UPDATE
      reasons: {'ingressRules[ipProtocol="tcp",fromPort=443,toPort=443]': CREATED}
      target:
        ingressRules[0].ipProtocol: "-1"
        ingressRules[1]: {ipProtocol: tcp, fromPort: 443, toPort: 443, ipRanges: [{cidrIP: 10.1.0.0/16}]}
        ingressRules[2]: null
  - propose: ack-ec2
    expect: {outcome: NO_CHANGE}
