scenario: a claim is taken when the patch is handed out and given back if the write fails
policy: {kind: apps.Deployment}
target: {spec: {replicas: 1}}
steps:
  - propose: helm
    desired: {spec: {replicas: 2}}
    write: failed
    expect: {outcome: UPDATE, target: {spec.replicas: 1}}
  - propose: argocd
    desired: {spec: {replicas: 3}}
    write: lost
    expect: {outcome: UPDATE, patch: {spec: {replicas: 3}}, target: {spec.replicas: 1}}
  - propose: helm
    expect: {outcome: BLOCKED, reasons: {spec.replicas: OWNED_BY_OTHER}, owners: {spec.replicas: argocd}}
---
scenario: a forced write that fails gives the claim back
policy: {kind: apps.Deployment}
steps:
  - propose: helm
    desired: {spec: {replicas: 3}}
  - propose: argocd
    desired: {spec: {replicas: 5}}
    force: true
    write: failed
    expect: {outcome: UPDATE, reasons: {spec.replicas: TAKEN}, owners: {spec.replicas: argocd}}
  - propose: argocd
    expect: {outcome: BLOCKED, reasons: {spec.replicas: OWNED_BY_OTHER}, owners: {spec.replicas: helm}}
---
scenario: a failed takeover gives nothing back to a holder that has changed its mind
policy: {kind: apps.Deployment}
steps:
  - propose: helm
    desired: {spec: {replicas: 3}}
  - propose: argocd
    desired: {spec: {replicas: 5}}
    force: true
    write: lost
  - propose: helm
    change: {spec.replicas: 4}
    expect: {outcome: BLOCKED, owners: {spec.replicas: argocd}}
  - confirm: argocd
    result: failed
  - propose: flux
    desired: {spec: {replicas: 7}}
    expect: {patch: {spec: {replicas: 7}}, reasons: {spec.replicas: CHANGED}, owners: {spec.replicas: flux}}
---
scenario: a failed takeover returns the claim only to the holder that still wants the value
target: {tier: s}
steps:
  - {propose: a, desired: {tier: s}}
  - {propose: b, desired: {tier: s}}
  - {propose: c, desired: {tier: l}, force: true, write: accepted, expect: {reasons: {tier: TAKEN}}}
  - {propose: b, desired: {tier: m}, expect: {reasons: {tier: PENDING}}}
  - {confirm: c, result: failed}
  - {propose: b, expect: {outcome: BLOCKED, owners: {tier: a}}}
  - {release: a}
  - {propose: b, expect: {patch: {tier: m}}}
---
scenario: a failed takeover returns the claim to the holder's new name
target: {tier: s}
steps:
  - {propose: a, desired: {tier: s}}
  - {propose: c, desired: {tier: l}, force: true, write: accepted}
  - {transfer: a, to: a2}
  - {confirm: c, result: failed}
  - {propose: c, expect: {outcome: BLOCKED, owners: {tier: a2}}}
---
scenario: a failed resend of a lost takeover gives the claim back
target: {tier: s}
steps:
  - {propose: a, desired: {tier: s}}
  - {propose: b, desired: {tier: l}, force: true, write: lost}
  - {propose: b, write: failed, expect: {patch: {tier: l}}}
  - {propose: b, expect: {outcome: BLOCKED, owners: {tier: a}}}
---
scenario: a failed forced write of an object over a list gives the claims back
policy: {kind: k, fields: {x: {keys: [name]}}}
target: {}
steps:
  - {propose: a, desired: {x: [{name: n, v: 1}]}}
  - propose: b
    desired: {x: {y: 2}}
    expect: {outcome: BLOCKED}
  - {propose: b, force: true, write: failed}
  - propose: b
    expect: {outcome: BLOCKED}
---
scenario: a force that never landed and was dropped gives the claim back
target: {}
steps:
  - {propose: owner, desired: {tier: gold}}
  - {propose: hasty, desired: {tier: silver}, force: true, write: lost}
  - {propose: hasty, desired: {}}
  - {propose: third, desired: {tier: bronze}, expect: {outcome: BLOCKED}}
---
scenario: a failed force on a joined value gives each holder its claim back
policy: {kind: k, fields: {limits: {whole: true}}}
target: {}
steps:
  - {propose: a, desired: {limits: {cpu: 2, memory: 2}}, write: accepted}
  - {propose: b, desired: {limits: {}}}
  - policy: {kind: k, fields: {limits: {atomic: true}}}
  - outside: {limits: {cpu: 2, memory: 2}}
  - {propose: bystander, desired: {}}
  - {propose: c, desired: {limits: {}}, force: true, write: failed}
  - {propose: c, expect: {outcome: BLOCKED, owners: {limits: a}}}
---
scenario: a claim that a force displaced comes back when it fails, even after both are joined
policy: {kind: k}
steps:
  - {propose: a, desired: {spec: {limits: {cpu: 1}}}}
  - {propose: b, desired: {spec: {limits: none}}, force: true, write: accepted}
  - policy: {kind: k, fields: {spec: {atomic: true}}}
  - {propose: bystander, desired: {}}
  - {confirm: b, result: failed}
  - {propose: b, expect: {outcome: BLOCKED, owners: {spec: a}}}
---
scenario: a force that never landed does not let its manager remove the value for another member
policy: {kind: k, fields: {probe: {oneOf: [exec, tcp]}}}
steps:
  - {propose: a, desired: {probe: {tcp: 80}}}
  - {propose: b, desired: {probe: {tcp: 81}}, force: true, write: lost}
  - {propose: b, desired: {probe: {exec: check}}, expect: {patch: null, reasons: {probe.exec: OWNED_BY_OTHER}}}
