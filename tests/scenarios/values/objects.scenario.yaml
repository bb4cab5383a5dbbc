scenario: a whole object is created as one and goes with all that is in it
policy:
  kind: gce.BackendService
  fields:
    cdnPolicy: {whole: true}
  rules:
    - {path: cdnPolicy.defaultTtl, mode: initial}
target: {name: web}
steps:
  - propose: operator
    desired: {name: web, cdnPolicy: {cacheMode: CACHE_ALL_STATIC, defaultTtl: 60}}
    expect:
      patch: {cdnPolicy: {cacheMode: CACHE_ALL_STATIC, defaultTtl: 60}}
      reasons: {cdnPolicy.defaultTtl: CREATED}
  - outside: {cdnPolicy.defaultTtl: 300, cdnPolicy.maxTtl: 900}
  - propose: operator
    expect: {outcome: NO_CHANGE, reasons: {cdnPolicy.defaultTtl: INITIAL_ONLY}}
  - propose: operator
    change: {cdnPolicy: null}
    expect: {outcome: UPDATE, patch: {cdnPolicy: null}}
---
scenario: a whole object loses one manager's fields and goes only with the last manager
policy:
  kind: gce.BackendService
  fields:
    cdnPolicy: {whole: true}
target: {name: web}
steps:
  - propose: platform
    desired: {cdnPolicy: {cacheMode: CACHE_ALL_STATIC}}
  - propose: team
    desired: {cdnPolicy: {defaultTtl: 60}}
    stored: {cdnPolicy.maxTtl: 900}
    expect: {patch: {cdnPolicy: {defaultTtl: 60}}, reasons: {cdnPolicy.defaultTtl: CHANGED}}
  - propose: team
    desired: {}
    expect: {patch: {cdnPolicy: {defaultTtl: null}}, reasons: {cdnPolicy.defaultTtl: DROPPED}}
  - propose: platform
    desired: {}
    expect: {patch: {cdnPolicy: null}, reasons: {cdnPolicy: DROPPED}, document: {name: web}}
---
scenario: a whole object waits for its held field while the rest of the patch goes
policy:
  kind: gce.BackendService
  fields:
    iap: {whole: true}
    iap.enabled: {missingMeans: false}
target: {timeoutSec: 30}
steps:
  - hold: security
    paths: [iap.clientId]
    for: 2h
    because: the client is being reviewed
  - propose: operator
    desired: {timeoutSec: 60, iap: {enabled: false, clientId: portal}}
    expect:
      patch: {timeoutSec: 60}
      reasons: {iap.clientId: HELD}
      says: [the client is being reviewed]
      requeueAfter: 2h
  - lift: security
  # Nothing equals live inside an object that does not exist, not even the default.
  - propose: operator
    expect: {patch: {iap: {enabled: false, clientId: portal}}, reasons: {iap.enabled: CREATED}}
---
scenario: a scalar replaces the manager's own subtree with one reason, and the subtree can come back
policy: {kind: helm.Values}
steps:
  - propose: team
    desired: {replicaCount: 1, ingress: {host: shop.example.com, tls: {enabled: true}}}
  - propose: team
    change: {ingress: false}
    expect: {patch: {ingress: false}, reasons: {ingress: CHANGED}}
  - propose: team
    expect: {outcome: NO_CHANGE}
  - propose: platform
    desired: {ingress: {class: nginx}}
    expect: {outcome: BLOCKED, target: {ingress: false}}
  - propose: team
    change: {ingress: {host: shop.example.com}}
    expect: {patch: {ingress: {host: shop.example.com}}}
---
scenario: force does not let an onChange field replace an object with another manager's claim in it
policy:
  kind: example.Thing
  rules: [{path: limits.cpu, mode: enforce}, {path: limits, mode: onChange}]
target: {name: web}
steps:
  - propose: tuner
    desired: {limits: {cpu: 2}}
  - propose: deployer
    desired: {name: web}
  - propose: deployer
    desired: {name: web, limits: none}
    force: true
    expect: {outcome: BLOCKED, patch: null, reasons: {limits: OWNED_BY_OTHER}}
---
scenario: a list does not take the place of another manager's object, even while live has neither
policy:
  kind: example.Thing
  fields: {ports: {list: set}}
target: {name: web}
steps:
  - propose: a
    desired: {ports: {http: 80}}
  - replace: {name: web}
  - propose: b
    desired: {ports: [80]}
    expect: {outcome: BLOCKED, patch: null}
---
scenario: an atomic object has one owner and is sent whole, with null for members that go
policy:
  kind: core.Service
  fields:
    spec.selector: {atomic: true}
    spec.selector.app: {compare: caseless}
target: {spec: {selector: {app: WEB, track: stable}}}
steps:
  - propose: helm
    desired: {spec: {selector: {app: web, track: stable}}}
    expect: {outcome: NO_CHANGE}
  - propose: rollout
    desired: {spec: {selector: {hash: abc}}}
    expect: {outcome: BLOCKED, reasons: {spec.selector: OWNED_BY_OTHER}, owners: {spec.selector: helm}}
  - outside: {spec.selector: {app: web, track: stable, debug: "true"}}
  - propose: helm
    expect:
      patch: {spec: {selector: {app: web, track: stable, debug: null}}}
      document: {spec: {selector: {app: web, track: stable}}}
      reasons: {spec.selector: DRIFT_REVERTED}
---
scenario: an empty object must exist, and filling it later removes nothing
policy: {kind: core.Volume}
target: {name: cache}
steps:
  - propose: helm
    desired: {emptyDir: {medium: null}}
    expect: {patch: {emptyDir: {}}}
  - outside: {emptyDir.medium: Memory}
  - propose: helm
    expect: {outcome: NO_CHANGE}
  - propose: helm
    desired: {emptyDir: {sizeLimit: 1Gi}}
    expect: {patch: {emptyDir: {sizeLimit: 1Gi}}}
  - propose: helm
    desired: {emptyDir: {}}
    expect:
      patch: {emptyDir: {sizeLimit: null}}
      reasons: {emptyDir.sizeLimit: DROPPED}
      target: {emptyDir: {medium: Memory}}
---
scenario: an empty object grows a member and loses it again through a lost write
target: {name: n}
steps:
  - {propose: a, desired: {limits: {}}, expect: {patch: {limits: {}}}}
  - {propose: a, desired: {limits: {max: 2h}}, expect: {patch: {limits: {max: 2h}}}}
  - {propose: a, desired: {limits: {}}, write: lost, expect: {patch: {limits: {max: null}}}}
  - {propose: a, expect: {patch: {limits: {max: null}}, reasons: {limits.max: DROPPED}, target: {limits: {}}}}
  - {propose: a, desired: {limits: false}, expect: {patch: {limits: false}}}
  - {propose: a, desired: {limits: {min: 1}}, expect: {patch: {limits: {min: 1}}}}
  - {propose: a, expect: {outcome: NO_CHANGE}}
---
scenario: an atomic object compares by its members' traits and is taken whole
policy:
  kind: k
  fields: {probe: {atomic: true}, probe.period: {compare: duration}, probe.tls: {missingMeans: false}}
target: {probe: {period: 60s, http: {path: /a, port: 80}}}
steps:
  - {propose: a, desired: {probe: {period: 1m, tls: false, http: {path: /a, port: 80}}}, expect: {outcome: NO_CHANGE}}
  - {propose: b, desired: {probe: {http: {port: 80}}}, expect: {reasons: {probe: OWNED_BY_OTHER}}}
  - {propose: b, force: true, expect: {patch: {probe: {period: null, http: {path: null, port: 80}}}, reasons: {probe: TAKEN}}}
---
scenario: a shared whole object loses one manager's field and then goes with the last
policy: {kind: k, fields: {tls: {whole: true}}, rules: [{path: tls.insecure, mode: absent}]}
target: {name: n}
steps:
  - {propose: a, desired: {tls: {cert: c, insecure: true}}, stored: {tls.serial: 1}, expect: {patch: {tls: {cert: c}}}}
  - {propose: b, desired: {tls: {min: "1.3"}}}
  - {propose: a, desired: {}, expect: {patch: {tls: {cert: null}}}}
  - {hold: oncall, paths: [tls.serial], for: 5m}
  - {propose: b, desired: {}, expect: {outcome: BLOCKED, reasons: {tls: HELD}}}
  - wait: 5m
  - {propose: b, expect: {patch: {tls: null}, reasons: {tls: DROPPED}}}
---
scenario: a whole object that replaces a scalar is created whole
policy:
  kind: example.Pool
  fields:
    limits: {whole: true}
  rules:
    - {path: limits, mode: atLeast}
target: {limits: {cpu: 2}}
steps:
  - propose: operator
    desired: {limits: {cpu: 2}}
  - outside: {limits: 1}
  - propose: operator
    expect: {patch: {limits: {cpu: 2}}}
---
scenario: a scalar does not replace an object with a never field in it
policy: {kind: k, rules: [{path: limits.cpu, mode: never}]}
target: {limits: {cpu: 1}}
steps:
  - {propose: a, desired: {limits: none}, expect: {outcome: NO_CHANGE, reasons: {limits: NEVER_SENT}}}
