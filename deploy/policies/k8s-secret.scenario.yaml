scenario: a value is changed and restored without being stored or shown
policy: k8s-secret.policy.yaml
steps:
  - propose: ci
    desired:
      metadata:
        annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"data":{"password":"Zmlyc3Q="}}'}
      data: {password: Zmlyc3Q=}
    expect: {hides: [Zmlyc3Q=]}
  - propose: ci
    change: {data.password: c2Vjb25k}
    expect: {patch: {data: {password: c2Vjb25k}}, hides: [Zmlyc3Q=, c2Vjb25k]}
  - outside: {data.password: dGhpcmQ=}
  - propose: ci
    expect: {reasons: {data.password: DRIFT_REVERTED}, hides: [c2Vjb25k, dGhpcmQ=]}
---
scenario: stringData is declared, sent and dropped as data
policy: k8s-secret.policy.yaml
steps:
  - propose: ci
    desired: {type: Opaque, stringData: {password: first-example, token: kept-example}}
    expect: {patch: {type: Opaque, data: {password: Zmlyc3QtZXhhbXBsZQ==, token: a2VwdC1leGFtcGxl}}}
  - propose: ci
    expect: {outcome: NO_CHANGE}
  - propose: ci
    change: {stringData.password: second-example}
    expect:
      patch: {data: {password: c2Vjb25kLWV4YW1wbGU=}}
      hides: [first-example, second-example, c2Vjb25kLWV4YW1wbGU=]
  - propose: ci
    change: {stringData.password: null}
    expect: {patch: {data: {password: null}}, reasons: {data.password: DROPPED}}
---
scenario: a first proposal rotates a password, and leaves one that is the same
policy: k8s-secret.policy.yaml
target: {data: {password: Zmlyc3QtZXhhbXBsZQ==, token: a2VwdC1leGFtcGxl}}
steps:
  - propose: ci
    desired: {stringData: {password: second-example, token: kept-example}}
    expect: {patch: {data: {password: c2Vjb25kLWV4YW1wbGU=}}, warnings: []}
---
scenario: after a policy under which stringData was write-only, an adopted value is sent and no other
policy:
  kind: core.Secret
  fields: {data: {sensitive: true}, stringData.*: {writeOnly: true}}
  rules: [{path: stringData, mode: onChange}]
target: {data: {password: Zmlyc3QtZXhhbXBsZQ==, token: a2VwdC1leGFtcGxl, theirs: eA==}}
steps:
  - propose: ci
    desired: {stringData: {password: second-example, token: kept-example}}
    expect: {outcome: NO_CHANGE}
  - policy: k8s-secret.policy.yaml
  - propose: ci
    expect: {patch: {data: {password: c2Vjb25kLWV4YW1wbGU=}}, hides: [second-example, c2Vjb25kLWV4YW1wbGU=]}
---
scenario: dropping everything keeps what names the object
policy: k8s-secret.policy.yaml
steps:
  - propose: ci
    desired: {apiVersion: v1, kind: Secret, metadata: {name: db, namespace: shop}, data: {password: Zmlyc3Q=}}
  - propose: ci
    desired: {}
    expect: {patch: {data: null}, reasons: {metadata.name: RELEASED}}
---
scenario: the default type can be left out but not changed
policy: k8s-secret.policy.yaml
steps:
  - propose: ci
    desired: {type: Opaque, data: {password: Zmlyc3Q=}}
  - propose: ci
    change: {type: null}
    expect: {outcome: NO_CHANGE}
  - propose: ci
    change: {type: kubernetes.io/basic-auth}
    expect: {outcome: BLOCKED, reasons: {type: NEEDS_REPLACEMENT}}
---
scenario: leaving out any other type needs a replacement
policy: k8s-secret.policy.yaml
steps:
  - propose: ci
    desired: {type: kubernetes.io/basic-auth, data: {password: Zmlyc3Q=}}
  - propose: ci
    change: {type: null}
    expect: {outcome: BLOCKED, reasons: {type: NEEDS_REPLACEMENT}}
---
scenario: the values of an immutable Secret need a replacement
policy: k8s-secret.policy.yaml
steps:
  - propose: ci
    desired: {immutable: true, data: {password: Zmlyc3Q=}, stringData: {token: first-example}}
  - propose: ci
    expect: {outcome: NO_CHANGE}
  - propose: ci
    change: {data.password: c2Vjb25k, stringData.token: second-example}
    expect: {outcome: BLOCKED, reasons: {data.password: NEEDS_REPLACEMENT, data.token: NEEDS_REPLACEMENT}}
---
scenario: what the server sets is not sent from an exported manifest
policy: k8s-secret.policy.yaml
steps:
  - propose: ci
    desired:
      metadata:
        name: example
        uid: old
        resourceVersion: "7"
        creationTimestamp: "2029-01-01T00:00:00Z"
      data: {password: Zmlyc3Q=}
    expect: {patch: {metadata: {name: example}, data: {password: Zmlyc3Q=}}}
