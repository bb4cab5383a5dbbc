scenario: a field that is new in a partial proposal adopts live's value
policy: {kind: example.Pool, rules: [{path: [size, disk], mode: onChange}]}
target: {size: 2, disk: 70}
steps:
  - {propose: terraform, partial: true, desired: {size: 2}}
  - {propose: terraform, partial: true, change: {disk: 20}, expect: {patch: null, reasons: {disk: DRIFT_KEPT}}}
  - {propose: terraform, partial: true, change: {disk: 90}, expect: {patch: {disk: 90}}}
---
scenario: a field that a partial proposal leaves out stays
steps:
  - {propose: terraform, desired: {size: 2, disk: 20}}
  - {propose: terraform, partial: true, desired: {size: 2}, expect: {patch: null, target: {disk: 20}}}
