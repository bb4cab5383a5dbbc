scenario: a rate tuned in the console does not survive a switch to connections
policy: gce-backend-service.policy.yaml
target: {kind: compute#backendService, name: edge, fingerprint: Zm9v, protocol: HTTP}
steps:
- propose: op
  desired:
    backends:
    - {group: 'zones/us-west1-a/networkEndpointGroups/shop', balancingMode: RATE, maxRatePerEndpoint: 40,
      capacityScaler: 1}
- outside: {'backends[0].maxRatePerEndpoint': 55}
- propose: op
  desired:
    backends:
    - {group: 'zones/us-west1-a/networkEndpointGroups/shop', balancingMode: CONNECTION, maxConnectionsPerEndpoint: 70,
      capacityScaler: 1}
  expect:
    target:
      backends:
      - {group: 'zones/us-west1-a/networkEndpointGroups/shop', balancingMode: CONNECTION,
        maxConnectionsPerEndpoint: 70, capacityScaler: 1}
---
scenario: a metric read back with dryRun false equals one that leaves it out
policy: gce-backend-service.policy.yaml
target:
  kind: compute#backendService
  name: edge
  fingerprint: Zm9v
  protocol: HTTP
  backends:
  - group: zones/us-west1-a/networkEndpointGroups/shop
    balancingMode: CUSTOM_METRICS
    customMetrics:
    - {name: orca.named_metrics.q, maxUtilization: 0.7, dryRun: false}
    capacityScaler: 1
steps:
- propose: op
  desired:
    backends:
    - group: zones/us-west1-a/networkEndpointGroups/shop
      balancingMode: CUSTOM_METRICS
      customMetrics:
      - {name: orca.named_metrics.q, maxUtilization: 0.7}
      capacityScaler: 1
  expect: {outcome: NO_CHANGE}
---
scenario: a capacity above one is refused
policy: gce-backend-service.policy.yaml
target: {}
steps:
- propose: op
  desired: {}
- replace: {kind: compute#backendService, name: edge, fingerprint: Zm9v, protocol: HTTP}
- propose: op
  desired:
    backends:
    - {group: 'zones/us-west1-a/networkEndpointGroups/shop', balancingMode: CONNECTION, maxConnectionsPerEndpoint: 70,
      capacityScaler: 3}
  expect: {outcome: REJECTED}
---
scenario: the client secret and the access key are sent once, and never stored
policy: gce-backend-service.policy.yaml
target: {name: edge}
steps:
- propose: op
  desired:
    iap: {enabled: true, oauth2ClientSecret: first-example}
    securitySettings: {awsV4Authentication: {accessKeyId: id, accessKey: second-example}}
  stored:
    iap: {enabled: true, oauth2ClientSecretSha256: 0a1b}
    securitySettings.awsV4Authentication.accessKey: null
  expect: {outcome: UPDATE, hides: [first-example, second-example]}
- propose: op
  expect: {outcome: NO_CHANGE}
---
scenario: a limit goes with its balancing mode, and gives way to another of its kind
policy: gce-backend-service.policy.yaml
target: {backends: [{group: a, balancingMode: IN_FLIGHT, maxInFlightRequests: 9, maxConnections: 5}]}
steps:
- propose: op
  desired: {backends: [{group: a, balancingMode: RATE}]}
  expect: {patch: {backends: [{group: a, balancingMode: RATE}]}}
- outside: {'backends[0].maxRate': 100}
- propose: op
  change: {'backends[0].maxRatePerEndpoint': 10}
  expect: {patch: {backends: [{group: a, balancingMode: RATE, maxRatePerEndpoint: 10}]}}
- outside: {'backends[0].maxRatePerEndpoint': 20}
- propose: op
  desired: {backends: [{group: a, balancingMode: CONNECTION}]}
  expect: {patch: {backends: [{group: a, balancingMode: CONNECTION}]}}
---
scenario: a capacity is zero or at least a tenth, and a utilisation at most one
policy: gce-backend-service.policy.yaml
steps:
- propose: op
  desired: {backends: [{group: a, capacityScaler: 0.05}]}
  expect: {outcome: REJECTED, says: the minimum 0.1}
- propose: op
  desired: {backends: [{group: a, maxUtilization: 80}]}
  expect: {outcome: REJECTED}
- propose: op
  desired: {id: "7", backends: [{group: a, capacityScaler: 0}]}
  expect: {patch: {backends: [{group: a, capacityScaler: 0}]}}
- propose: op
  expect: {outcome: NO_CHANGE, warnings: []}
---
scenario: the names of signing keys are not sent, and a number equals the string that comes back
policy: gce-backend-service.policy.yaml
target: {timeoutSec: 30, cdnPolicy: {signedUrlKeyNames: [one], signedUrlCacheMaxAgeSec: "3600"}}
steps:
  - propose: op
    desired: {timeoutSec: 60, cdnPolicy: {signedUrlKeyNames: [two], signedUrlCacheMaxAgeSec: 3600}}
    expect: {patch: {timeoutSec: 60}, document: {timeoutSec: 60, cdnPolicy: {signedUrlCacheMaxAgeSec: "3600"}}}
