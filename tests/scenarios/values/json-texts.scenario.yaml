scenario: a policy text that the service expands and reorders is written once
source: https://github.com/crossplane-contrib/provider-aws/issues/700
policy:
  kind: ecr.RepositoryPolicy
  fields:
    policyText: {compare: json}
steps:
  - propose: provider-aws
    desired: {policyText: '{"Principal":{"AWS":["444455556666","111122223333"]}}'}
    stored: {policyText: '{"Principal": {"AWS": ["arn:aws:iam::111122223333:root", "arn:aws:iam::444455556666:root"]}}'}
    expect: {outcome: CREATE}
  - propose: provider-aws
    expect: {outcome: NO_CHANGE, reasons: {policyText: REWRITTEN}}
  - propose: provider-aws
    change: {policyText: '{"Principal":{"AWS":["444455556666"]}}'}
    expect:
      outcome: UPDATE
      patch: {policyText: '{"Principal":{"AWS":["444455556666"]}}'}
      reasons: {policyText: CHANGED}
  - outside: {policyText: '{ "Principal": { "AWS": [ "444455556666" ] } }'}
  - propose: provider-aws
    expect: {outcome: NO_CHANGE}
---
scenario: principals of a parsed policy match in any order and in either form
source: https://github.com/crossplane-contrib/provider-aws/issues/700
policy:
  kind: ecr.RepositoryPolicy
  fields:
    Statement: {keys: [Sid]}
    Statement[*].Principal.AWS: {list: set}
    Statement[*].Principal.AWS[*]:
      compare: {normalize: 'value.startsWith("arn:") ? value : "arn:aws:iam::" + value + ":root"'}
target:
  Statement:
    - {Sid: pull, Principal: {AWS: ["arn:aws:iam::111122223333:root", "arn:aws:iam::444455556666:root"]}}
steps:
  - propose: provider-aws
    desired: {Statement: [{Sid: pull, Principal: {AWS: ["444455556666", "111122223333"]}}]}
    expect: {outcome: NO_CHANGE}
  - outside: {'Statement[Sid="pull"].Principal.AWS': ["arn:aws:iam::444455556666:root", "arn:aws:iam::111122223333:root"]}
  - propose: provider-aws
    expect: {outcome: NO_CHANGE}
  - propose: provider-aws
    change: {'Statement[Sid="pull"].Principal.AWS': ["arn:aws:iam::777788889999:role/build"]}
    expect:
      outcome: UPDATE
      patch: {Statement: [{Sid: pull, Principal: {AWS: ["arn:aws:iam::777788889999:role/build"]}}]}
      reasons: {'Statement[Sid="pull"].Principal.AWS[="arn:aws:iam::777788889999:role/build"]': CREATED}
---
scenario: arrays in a JSON text can be compared as sets
policy:
  kind: iam.Policy
  fields:
    document: {compare: jsonUnordered}
target: {document: '{"Action": ["s3:Put", "s3:Get"], "Resource": "logs"}'}
steps:
  - propose: operator
    desired: {document: '{"Resource":["logs"],"Action":["s3:Get","s3:Put"]}'}
    expect: {outcome: NO_CHANGE, reasons: {document: IN_SYNC}}
  - outside: {document: '{"Action": ["s3:Put", "s3:Get", "s3:Delete"], "Resource": "logs"}'}
  - propose: operator
    expect: {patch: {document: '{"Resource":["logs"],"Action":["s3:Get","s3:Put"]}'}}
---
scenario: in a JSON text the order of members is free and the order of an array is not
policy:
  kind: ecs.TaskDefinition
  fields:
    container: {compare: json}
target: {container: '{ "name": "web", "command": ["serve", "--tls"] }'}
steps:
  - propose: terraform
    desired: {container: '{"command":["serve","--tls"],"name":"web"}'}
    expect: {outcome: NO_CHANGE}
  - outside: {container: '{"name":"web","command":["--tls","serve"]}'}
  - propose: terraform
    expect:
      patch: {container: '{"command":["serve","--tls"],"name":"web"}'}
      reasons: {container: DRIFT_REVERTED}
  # Broken JSON is a different text, not an error.
  - outside: {container: '{"name":"web",'}
  - propose: terraform
    expect: {outcome: UPDATE, reasons: {container: DRIFT_REVERTED}}
