scenario: making a keyed list atomic does not delete another manager's item
policy: {kind: example.Firewall, fields: {rules: {keys: [name]}}}
target: {}
steps:
  - {propose: admin, desired: {rules: [{name: ssh, port: 22}]}}
  - {propose: shop, desired: {rules: [{name: web, port: 443}]}}
  - policy: {kind: example.Firewall}
  - {propose: admin, expect: {patch: null}}
