scenario: text that cannot be read is never overwritten or quoted, and the rest is sent
policy: {kind: k, fields: {conf: {text: yaml}}}
target: {conf: "a: &hunter2 1", size: 1}
steps:
  - propose: op
    desired: {conf: "a: 2", size: 2}
    expect: {patch: {size: 2}, reasons: {conf.a: POLICY_ERROR}, says: anchor or tag, hides: hunter2}
  - propose: op
    desired: {conf: "a: [hunter2", size: 2}
    expect: {outcome: REJECTED, reasons: {conf: INVALID}, hides: hunter2}
---
scenario: a drop waits while the text cannot be read
policy: {kind: k, fields: {conf: {text: json}}}
target: {conf: '{"theirs":1}'}
steps:
  - propose: op
    desired: {conf: '{"own":1}'}
  - outside: {conf: '{"theirs":1,"own":1'}
  - propose: op
    desired: {}
    expect: {outcome: BLOCKED}
  - outside: {conf: '{"theirs":1,"own":1}'}
  - propose: op
    expect: {patch: {conf: '{"theirs":1}'}}
---
scenario: a hold and a secret inside a string
policy: {kind: k, fields: {conf: {text: yaml}, conf.password: {sensitive: true}}}
target: {conf: "level: info\nport: 80\npassword: first-example\n"}
steps:
  - {hold: alice, paths: [conf.level], for: 1h}
  - propose: op
    desired: {conf: {level: debug, port: 81, password: second-example}}
    expect:
      patch: {conf: "level: info\nport: 81\npassword: second-example\n"}
      reasons: {conf.level: HELD}
      hides: [first-example, second-example]
---
scenario: a write in flight makes the other fields of its string wait
policy: {kind: k, fields: {hosts: {text: {split: ","}}}}
target: {hosts: a}
steps:
  - {propose: one, desired: {hosts: b}, write: accepted}
  - propose: two
    desired: {hosts: c}
    expect: {outcome: WAIT, says: Its string is sent whole}
---
scenario: a trait on a string that is not read is pointed out
policy: {kind: k, fields: {hosts: {list: set}}}
steps:
  - propose: op
    desired: {hosts: "a,b"}
    expect: {patch: {hosts: "a,b"}, warnings: TRAIT_IGNORED, says: add `text`}
---
scenario: a key with no value is kept, and a creation is the caller's own text
policy: {kind: k, fields: {conf: {text: yaml}}}
steps:
  - propose: op
    desired: {conf: "# header\nexporters:\n  debug:\n"}
    expect: {patch: {conf: "# header\nexporters:\n  debug:\n"}}
  - propose: op
    desired: {conf: "exporters:\n  otlp:\n"}
    expect: {patch: {conf: "exporters:\n  otlp: ~\n"}}
  - {propose: op, desired: {conf: null}, expect: {patch: {conf: null}}}
