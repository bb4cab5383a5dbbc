scenario: a default applies only inside an optional object that exists
policy: {kind: k, fields: {tls: {optional: true}, tls.enabled: {missingMeans: true}}}
target: {name: a}
steps:
  - propose: op
    desired: {tls: {enabled: true}}
    stored: {tls: {}}
    expect: {patch: {tls: {enabled: true}}}
  - {propose: op, expect: {outcome: NO_CHANGE, reasons: {tls.enabled: IN_SYNC}}}
