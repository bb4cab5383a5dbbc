scenario: a dropped positional item that someone has replaced stays
policy: {kind: example.Firewall, fields: {rules: {list: positional}}}
target: {}
steps:
  - {propose: access, desired: {rules: [{allow: office}, {allow: vpn}]}}
  - replace: {rules: [{allow: office}, {deny: all}]}
  - {propose: access, desired: {rules: [{allow: office}]}, expect: {patch: null}}
