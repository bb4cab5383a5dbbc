scenario: the full document does not bring back an item that was just removed
policy: {kind: example.Firewall, readLag: 1m, fields: {rules: {keys: [name]}}}
target: {}
steps:
  - {propose: access, desired: {rules: [{name: ssh, port: 22}]}}
  - {propose: access, desired: {rules: [{name: ssh, port: 2222}]}}
  - {propose: access, desired: {rules: []}}
  - {propose: labeller, desired: {team: shop}, expect: {document: {rules: [], team: shop}}}
