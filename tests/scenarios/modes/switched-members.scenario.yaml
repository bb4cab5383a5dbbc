scenario: onChange keeps someone else's switch to another member
policy: {kind: example.Pod, fields: {probe: {oneOf: [http, tcp]}}, rules: [{path: probe, mode: onChange}]}
target: {}
steps:
  - {propose: operator, desired: {probe: {http: /ready}}}
  - replace: {probe: {tcp: 8080}}
  - {propose: operator, expect: {patch: null}}
---
scenario: a change to its member makes a manager switch back, with the whole member
policy: {kind: k, fields: {probe: {oneOf: [http, tcp]}}, rules: [{path: probe, mode: onChange}]}
steps:
  - {propose: operator, desired: {probe: {http: {path: /ready, port: 80}}}}
  - replace: {probe: {tcp: 8080}}
  - {propose: operator, expect: {patch: null}}
  - {propose: operator, change: {probe.http.port: 81}, expect: {target: {probe: {http: {path: /ready, port: 81}}}}}
---
scenario: a first proposal adopts another member
policy: {kind: k, fields: {probe: {oneOf: [http, tcp]}}, rules: [{path: probe, mode: onChange}]}
target: {probe: {tcp: 8080}}
steps:
  - {propose: operator, desired: {probe: {http: /ready}}, expect: {patch: null, warnings: [DISREGARDED]}}
  - {propose: operator, expect: {patch: null}}
---
scenario: onChange puts a member back if no other took its place
policy: {kind: k, fields: {probe: {oneOf: [http, tcp]}}, rules: [{path: probe, mode: onChange}]}
steps:
  - {propose: operator, desired: {probe: {http: /ready}}}
  - replace: {probe: {timeout: 3}}
  - {propose: operator, expect: {patch: {probe: {http: /ready}}}}
---
scenario: onChange fills in a missing field of the member that live has
policy: {kind: k, fields: {probe: {oneOf: [http, tcp]}}, rules: [{path: probe, mode: onChange}]}
steps:
  - {propose: operator, desired: {probe: {http: {path: /ready, port: 80}}}}
  - outside: {probe.http.port: null}
  - {propose: operator, expect: {patch: {probe: {http: {port: 80}}}}}
