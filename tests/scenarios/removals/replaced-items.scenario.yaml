scenario: a dropped positional item that someone has replaced stays
policy: {kind: example.Firewall, fields: {rules: {list: positional}}}
target: {}
steps:
  - {propose: access, desired: {rules: [{allow: office}, {allow: vpn}]}}
  - replace: {rules: [{allow: office}, {deny: all}]}
  - {propose: access, desired: {rules: [{allow: office}]}, expect: {patch: null}}
---
scenario: a dropped positional item goes although someone has added to it
policy: {kind: k, fields: {rules: {list: positional}}}
steps:
  - {propose: access, desired: {rules: [{allow: office}, {allow: vpn}]}}
  - outside: {"rules[1].id": r-17}
  - {propose: access, desired: {rules: [{allow: office}]}, expect: {patch: {rules: [{allow: office}]}}}
---
scenario: a dropped positional item stays if one of its enforced values is another
policy: {kind: k, fields: {rules: {list: positional}}}
steps:
  - {propose: access, desired: {rules: [{allow: vpn, port: 443}]}}
  - replace: {rules: [{allow: all, port: 443}]}
  - {propose: access, desired: {rules: []}, expect: {patch: null, reasons: {"rules[0]": RELEASED}}}
---
scenario: drift that the rules keep does not make a positional item someone else's
policy: {kind: k, fields: {pools: {list: positional}}, rules: [{path: "pools[*].size", mode: onChange}]}
steps:
  - {propose: operator, desired: {pools: [{name: web, size: 1}]}}
  - outside: {"pools[0].size": 7}
  - {propose: operator, desired: {pools: []}, expect: {patch: {pools: []}}}
---
scenario: a dropped repeat of a key stays if someone has replaced it
policy: {kind: k, fields: {env: {keys: [name]}}}
steps:
  - {propose: operator, desired: {env: [{name: A, value: 1}, {name: A, value: 2}]}}
  - outside: {"env[1].value": 9}
  - {propose: operator, desired: {env: [{name: A, value: 1}]}, expect: {patch: null}}
