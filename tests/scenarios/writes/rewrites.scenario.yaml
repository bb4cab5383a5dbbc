scenario: a request that the platform rounds up is not sent again
source: https://github.com/open-telemetry/opentelemetry-operator/issues/655
policy:
  kind: core.Container
  fields:
    resources.requests.*: {compare: quantity}
steps:
  - propose: collector-operator
    desired: {resources: {requests: {cpu: 250m, memory: 1Gi}}}
    stored: {resources.requests.cpu: "1"}
    expect: {outcome: CREATE}
  - propose: collector-operator
    expect: {outcome: NO_CHANGE, reasons: {resources.requests.cpu: REWRITTEN}}
  # Only the platform's own answer counts as converged.
  - outside: {resources.requests.cpu: "4"}
  - propose: collector-operator
    stored: {resources.requests.cpu: "1"}
    expect:
      outcome: UPDATE
      patch: {resources: {requests: {cpu: 250m}}}
      reasons: {resources.requests.cpu: DRIFT_REVERTED}
  - propose: collector-operator
    change: {resources.requests.cpu: "2"}
    expect:
      outcome: UPDATE
      patch: {resources: {requests: {cpu: "2"}}}
      reasons: {resources.requests.cpu: CHANGED}
---
scenario: server defaults cause no update, and an update that never sticks is reported
source: https://github.com/aws-controllers-k8s/community/issues/3053
policy:
  kind: sfn.StateMachine
  fight: {after: 2, within: 10m}
target: {roleARN: role-a, loggingConfiguration: {level: "OFF"}, tracingConfiguration: {enabled: false}}
steps:
  - propose: ack-sfn
    desired: {roleARN: role-a}
    expect: {outcome: NO_CHANGE, warnings: []}
  # The service answers with success and changes nothing.
  - propose: ack-sfn
    change: {tracingConfiguration: {enabled: true}}
    write: unconfirmed
    stored: {tracingConfiguration.enabled: false}
    expect: {outcome: UPDATE, patch: {tracingConfiguration: {enabled: true}}, warnings: []}
  - confirm: ack-sfn
    result: applied
  - propose: ack-sfn
    write: unconfirmed
    stored: {tracingConfiguration.enabled: false}
    expect: {outcome: UPDATE, reasons: {tracingConfiguration.enabled: DRIFT_REVERTED}, warnings: []}
  - confirm: ack-sfn
    result: applied
  # This time the controller also passes on what the write returned.
  - propose: ack-sfn
    stored: {tracingConfiguration.enabled: false}
    expect: {outcome: UPDATE, patch: {tracingConfiguration: {enabled: true}}, warnings: [FIGHT]}
  - wait: 11m
  - propose: ack-sfn
    change: {roleARN: role-b}
    expect:
      outcome: UPDATE
      patch: {roleARN: role-b}
      reasons: {roleARN: CHANGED, tracingConfiguration.enabled: REWRITTEN}
      warnings: [NOT_APPLIED]
---
scenario: a write that the target discards is reported, not repeated, and holds no claim
policy: {kind: core.Pod}
target: {status: {phase: Pending}}
steps:
  - propose: kubectl
    desired: {status: {phase: Running}}
    stored: {status.phase: Pending}
    expect: {patch: {status: {phase: Running}}}
  - propose: kubectl
    expect: {outcome: NO_CHANGE, reasons: {status.phase: REWRITTEN}, warnings: [NOT_APPLIED]}
  - propose: kubelet
    desired: {status: {phase: Succeeded}}
    expect: {outcome: UPDATE, patch: {status: {phase: Succeeded}}, owners: {status.phase: kubelet}}
---
scenario: a discarded item is reported and not sent again
policy: {kind: k, fields: {l: {keys: [k]}}}
target: {l: [{k: a}]}
steps:
  - {propose: a, desired: {l: [{k: b, v: 1}]}, stored: {l: [{k: a}]}}
  - {propose: a, expect: {patch: null, warnings: [NOT_APPLIED]}}
  - {propose: a, desired: {l: [{k: b, v: 2}]}, expect: {patch: {l: [{k: a}, {k: b, v: 2}]}}}
---
scenario: a co-holder and a rewritten value send no endless patches
target: {cpu: 1}
steps:
  - {propose: a, desired: {cpu: 0.3}, stored: {cpu: 0.5}}
  - {propose: b, desired: {cpu: 0.3}, stored: {cpu: 0.5}}
  - {propose: a, expect: {patch: null}}
  - {propose: b, expect: {patch: null}}
---
scenario: a second manager whose write leaves the rewritten form has not applied it
target: {name: web}
steps:
  - {propose: a, desired: {cpu: 0.3}, stored: {cpu: 0.5}}
  - {propose: b, desired: {cpu: 0.3}, stored: {cpu: 0.5}}
  - {propose: b, expect: {outcome: NO_CHANGE, warnings: [NOT_APPLIED]}}
  - {propose: a, desired: {}, expect: {reasons: {cpu: RELEASED}}}
  # It is a's value, which stayed only for b's sake.
  - {propose: b, desired: {}, expect: {reasons: {cpu: DROPPED}, target: {cpu: null}}}
---
scenario: a second manager whose write leaves the rewritten form does not remove what the first keeps there
policy: {kind: k, rules: [{path: cpu, when: manager == "a", onDrop: keep}]}
target: {name: web}
steps:
  - {propose: a, desired: {cpu: 0.3}, stored: {cpu: 0.5}}
  - {propose: b, desired: {cpu: 0.3}, stored: {cpu: 0.5}}
  - {propose: a, desired: {}, expect: {reasons: {cpu: RELEASED}}}
  - {propose: b, desired: {}, expect: {reasons: {cpu: RELEASED}, target: {cpu: 0.5}}}
---
scenario: a manager whose write is rewritten keeps its claim when the confirmation of the first try was lost
policy:
  kind: example.Thing
target: {a: old}
steps:
  - propose: m
    desired: {a: x}
    write: unconfirmed
    stored: {a: X}
  - propose: m
    desired: {a: x, n: 1}
    stored: {a: X}
  - propose: m
    expect: {warnings: []}
---
scenario: a rewritten value is sent again after its manager has wanted another
steps:
  - {propose: a, desired: {size: 1}, stored: {size: 2}}
  - {propose: a, desired: {size: 3}, write: failed}
  - {propose: a, desired: {size: 1}, expect: {patch: {size: 1}}}
---
scenario: a write that fails to cancel a queued value is not sent for ever
policy: {kind: k, fields: {class: {pending: live.?queued}}}
target: {class: small, queued: large}
steps:
  - {propose: a, desired: {class: small}, expect: {patch: {class: small}}}
  - {propose: a, expect: {patch: null, warnings: [NOT_APPLIED]}}
  - replace: {class: large}
  - {propose: a, expect: {patch: {class: small}}}
---
scenario: an ignored order is not sent for ever, although it has another manager's items
policy: {kind: k, fields: {steps: {list: set, ordered: true}}}
target: {steps: [build, test, fetch]}
steps:
  - {propose: a, desired: {steps: [build, test]}}
  - {propose: b, desired: {steps: [fetch, build]}, stored: {steps: [build, test, fetch]}}
  - {propose: b, expect: {patch: null, warnings: [NOT_APPLIED]}}
---
scenario: an ignored item that was sent with its holder's value is not sent for ever
policy: {kind: k, fields: {zones: {list: positional}}}
target: {}
steps:
  - {propose: a, desired: {zones: [east]}, write: lost}
  - {propose: b, desired: {zones: [west]}, stored: {zones: null}, expect: {patch: {zones: [east]}}}
  - {propose: b, expect: {patch: null, warnings: [NOT_APPLIED]}}
