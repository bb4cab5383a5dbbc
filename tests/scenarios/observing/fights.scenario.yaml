scenario: three set-backs by one writer are a fight, until it has been quiet for ten minutes
target: {a: 0}
steps:
  - {observe: one, change: {a: 1}}
  - {observe: two, change: {a: 2}, expect: {fights: []}}
  - {observe: one, change: {a: 1}}
  - {observe: two, change: {a: 2}, expect: {fights: []}}
  - {observe: one, change: {a: 1}}
  - {observe: two, change: {a: 2}, expect: {fights: []}}
  - {observe: one, change: {a: 1}, expect: {fights: [a]}}
  - {wait: 9m, expect: {fights: [a]}}
  - {wait: 1m, expect: {fights: [], heldOff: []}}
  - {observe: two, change: {a: 2}, expect: {fights: [a]}}
---
scenario: a slow fight lasts for three of its intervals
target: {a: 0}
steps:
  - {wait: 10m}
  - {observe: scaler, change: {a: 5}}
  - {observe: flux, change: {a: 2}}
  - {wait: 10m}
  - {observe: scaler, change: {a: 5}}
  - {observe: flux, change: {a: 2}}
  - {wait: 10m}
  - {observe: scaler, change: {a: 5}}
  - {observe: flux, change: {a: 2}}
  - {wait: 10m}
  - {observe: scaler, change: {a: 5}}
  - {observe: flux, change: {a: 2}}
  - {wait: 29m, expect: {fights: [a]}}
  - {wait: 1m, expect: {fights: []}}
---
scenario: set-backs that are a day apart are no fight
target: {a: 0}
steps:
  - {wait: 24h}
  - {observe: scaler, change: {a: 5}}
  - {observe: flux, change: {a: 2}, expect: {fights: []}}
  - {wait: 24h}
  - {observe: scaler, change: {a: 5}}
  - {observe: flux, change: {a: 2}, expect: {fights: []}}
  - {wait: 24h}
  - {observe: scaler, change: {a: 5}}
  - {observe: flux, change: {a: 2}, expect: {fights: []}}
  - {wait: 24h}
  - {observe: scaler, change: {a: 5}}
  - {observe: flux, change: {a: 2}, expect: {fights: []}}
---
scenario: one writer that goes up and down, or that has ever new values, or is unknown, sets nothing back
policy: {kind: k, fight: {after: 1}}
target: {a: 0, b: 0, c: 0}
steps:
  - {observe: one, change: {a: 1, c: 1}}
  - {observe: null, change: {b: 1}}
  - {observe: one, change: {a: 2, b: 2}}
  - {observe: two, change: {c: 2}}
  - {observe: one, change: {a: 1, c: 3}}
  - {observe: null, change: {b: 1}}
  - {observe: two, change: {c: 4}, expect: {fights: []}}
---
scenario: managedFields names the writer of the value from before, and of one after a gap
policy: {kind: k, attribution: managedFields, fight: {after: 1}}
target: {a: 1, metadata: {managedFields: [{manager: one, fieldsV1: {"f:a": {}}}]}}
steps:
  - {observe: null, change: {a: 2, "metadata.managedFields[0].manager": two}, expect: {recorded: [a], fights: []}}
  - {observe: null, change: {a: 1, "metadata.managedFields[0].manager": one}, expect: {fights: [a]}}
---
scenario: a manager's fight is listed too
policy: {kind: k, fight: {after: 1}}
steps:
  - {propose: op, desired: {a: 1}}
  - {observe: alice, change: {a: 2}}
  - {propose: op, expect: {fights: [a], says: against alice}}
---
scenario: a slow fight is found beside many other changes
policy: {kind: k, fight: {after: 1}}
target: {a: 0}
steps:
  - {observe: flux, change: {a: 2}}
  - {observe: scaler, change: {a: 5}}
  - {wait: 2h}
  - {observe: helm, change: {many: {k0: 1, k1: 1, k2: 1, k3: 1, k4: 1, k5: 1, k6: 1, k7: 1, k8: 1, k9: 1, k10: 1, k11: 1, k12: 1, k13: 1, k14: 1, k15: 1, k16: 1, k17: 1, k18: 1, k19: 1, k20: 1, k21: 1, k22: 1, k23: 1, k24: 1, k25: 1, k26: 1, k27: 1, k28: 1, k29: 1, k30: 1, k31: 1, k32: 1, k33: 1, k34: 1, k35: 1, k36: 1, k37: 1, k38: 1, k39: 1, k40: 1, k41: 1, k42: 1, k43: 1, k44: 1, k45: 1, k46: 1, k47: 1, k48: 1, k49: 1, k50: 1, k51: 1, k52: 1, k53: 1, k54: 1, k55: 1, k56: 1, k57: 1, k58: 1, k59: 1, k60: 1, k61: 1, k62: 1, k63: 1, k64: 1, k65: 1, k66: 1, k67: 1, k68: 1, k69: 1}}}
  - {observe: flux, change: {a: 2}, expect: {fights: [a]}}
