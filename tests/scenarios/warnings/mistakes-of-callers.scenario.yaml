scenario: a read that lacks the version which earlier reads had is warned of
policy: {kind: k, versionField: etag}
target: {size: 1}
steps:
  - {propose: me, desired: {size: 1}, expect: {warnings: []}}
  - outside: {etag: abc}
  - {propose: me, desired: {size: 2}, expect: {warnings: []}}
  - outside: {etag: null, error: {code: 403}}
  - {propose: me, expect: {warnings: [VERSION_MISSING], says: "an error's body"}}
  - outside: {etag: def}
  - {propose: me, expect: {warnings: []}}
---
scenario: two sources under one name show as a wish that keeps flipping
policy: {kind: k}
target: {size: 1}
steps:
  - {propose: ci, desired: {size: 1}}
  - {propose: ci, desired: {size: 2, extra: true}}
  - {propose: ci, desired: {size: 1}}
  - {propose: ci, desired: {size: 2, extra: true}}
  - {propose: ci, desired: {size: 1}, expect: {warnings: []}}
  - {propose: ci, desired: {size: 2, extra: true}, expect: {warnings: [FLIPPING], says: a name of its own}}
  - {propose: ci, desired: {size: 3, extra: true}, expect: {warnings: []}}
---
scenario: a wish that goes back and forth once a day is no flipping
policy: {kind: k}
target: {size: 1}
steps:
  - {propose: ci, desired: {size: 1}}
  - {propose: ci, desired: {size: 2}}
  - {propose: ci, desired: {size: 1}}
  - {propose: ci, desired: {size: 2}}
  - {propose: ci, desired: {size: 1}}
  - wait: 12h
  - {propose: ci, desired: {size: 2}, expect: {warnings: []}}
