scenario: a drop that the target ignored is reported
target: {}
steps:
  - {propose: operator, desired: {size: 1, public: true}}
  - {propose: operator, desired: {size: 1}, stored: {public: true}}
  - {propose: operator, expect: {warnings: [NOT_APPLIED]}}
---
scenario: an absent removal that the target ignored is reported
policy: {kind: example.Service, rules: [{path: debug, mode: absent}]}
target: {debug: true}
steps:
  - {propose: operator, desired: {}, stored: {debug: true}}
  - {propose: operator, stored: {debug: true}, expect: {warnings: [NOT_APPLIED]}}
