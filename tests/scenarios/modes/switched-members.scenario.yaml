scenario: onChange keeps someone else's switch to another member
policy: {kind: example.Pod, fields: {probe: {oneOf: [http, tcp]}}, rules: [{path: probe, mode: onChange}]}
target: {}
steps:
  - {propose: operator, desired: {probe: {http: /ready}}}
  - replace: {probe: {tcp: 8080}}
  - {propose: operator, expect: {patch: null}}
