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
---
scenario: an ignored drop is not sent again, and is forgotten once the value is gone
target: {}
steps:
  - {propose: operator, desired: {size: 1, public: true}}
  - {propose: operator, desired: {size: 1}, stored: {public: true}}
  - {propose: operator, desired: {size: 2}, expect: {patch: {size: 2}, reasons: {public: REWRITTEN}, warnings: [NOT_APPLIED]}}
  - outside: {public: null}
  - {propose: operator, expect: {outcome: NO_CHANGE, warnings: []}}
---
scenario: an ignored drop ends when someone changes the value
target: {}
steps:
  - {propose: operator, desired: {tier: gold}}
  - {propose: operator, desired: {}, stored: {tier: gold}}
  - outside: {tier: silver}
  - {propose: operator, expect: {patch: null, reasons: {tier: RELEASED}, warnings: []}}
---
scenario: an ignored absent removal makes no patch, but goes along with one
policy: {kind: k, rules: [{path: debug, mode: absent}]}
target: {debug: true, size: 1}
steps:
  - {propose: operator, desired: {size: 1}, stored: {debug: true}}
  - {propose: operator, expect: {outcome: NO_CHANGE, reasons: {debug: MUST_BE_ABSENT}, warnings: [NOT_APPLIED]}}
  - {propose: operator, desired: {size: 2}, expect: {patch: {size: 2, debug: null}}}
  - {propose: operator, expect: {outcome: NO_CHANGE, warnings: []}}
---
scenario: an ignored absent removal blocks nothing while it is held
policy: {kind: k, rules: [{path: debug, mode: absent}]}
target: {debug: true, size: 1}
steps:
  - {propose: operator, desired: {size: 1}, stored: {debug: true}}
  - {hold: on-call, paths: [debug], for: 1h}
  - {propose: operator, expect: {outcome: NO_CHANGE}}
  - {propose: operator, desired: {size: 2}, expect: {patch: {size: 2}}}
---
scenario: an ignored absent removal warns only while its rule applies
policy: {kind: k, rules: [{path: debug, mode: absent, when: "next.tier == 'prod'"}]}
target: {debug: true, tier: prod}
steps:
  - {propose: operator, desired: {}, stored: {debug: true}}
  - {propose: operator, expect: {warnings: [NOT_APPLIED]}}
  - outside: {tier: test}
  - {propose: operator, expect: {outcome: NO_CHANGE, warnings: []}}
---
scenario: another value is removed although an earlier removal was ignored
policy: {kind: k, rules: [{path: debug, mode: absent}]}
target: {debug: low}
steps:
  - {propose: operator, desired: {}, stored: {debug: low}}
  - outside: {debug: high}
  - {propose: operator, expect: {patch: {debug: null}, warnings: []}}
---
scenario: a default that takes the place of a dropped value ends the drop
target: {}
steps:
  - {propose: operator, desired: {timeout: 90}}
  - {propose: operator, desired: {}, stored: {timeout: 30}}
  - {propose: operator, expect: {outcome: NO_CHANGE, warnings: []}}
---
scenario: a default that takes the place of an absent value stays
policy: {kind: k, rules: [{path: timeout, mode: absent}]}
target: {timeout: 90}
steps:
  - {propose: operator, desired: {}, stored: {timeout: 30}}
  - {propose: operator, desired: {size: 1}, expect: {patch: {size: 1}, warnings: []}}
  - outside: {timeout: 90}
  - {propose: operator, expect: {patch: {timeout: null}}}
---
scenario: a default that stays in place of a written value is an ignored write
policy: {kind: k, fields: {timeout: {missingMeans: 30}}}
target: {}
steps:
  - {propose: operator, desired: {timeout: 90}, stored: {timeout: 30}}
  - {propose: operator, expect: {patch: null, warnings: [NOT_APPLIED]}}
