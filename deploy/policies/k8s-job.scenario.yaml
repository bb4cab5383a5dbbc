scenario: a Job's template needs a replacement, and its parallelism does not
policy: k8s-job.policy.yaml
steps:
  - propose: ci
    desired:
      spec:
        completionMode: NonIndexed
        completions: 4
        parallelism: 1
        template: {spec: {containers: [{name: migrate, image: "migrate:1"}]}}
  - propose: ci
    change: {spec.parallelism: 2, spec.completionMode: null}
    expect: {patch: {spec: {parallelism: 2}}, reasons: {spec.completionMode: RELEASED}}
  - propose: ci
    change: {spec.completions: 2, 'spec.template.spec.containers[0].image': "migrate:2"}
    expect:
      outcome: BLOCKED
      reasons:
        spec.completions: NEEDS_REPLACEMENT
        spec.template.spec.containers[name="migrate"].image: NEEDS_REPLACEMENT
---
scenario: a suspended Job can be placed elsewhere until it has run
policy: k8s-job.policy.yaml
steps:
  - propose: ci
    desired: {spec: {suspend: true, template: {spec: {nodeSelector: {pool: a}}}}}
  - propose: ci
    change: {spec.template.spec.nodeSelector.pool: b}
    expect: {patch: {spec: {template: {spec: {nodeSelector: {pool: b}}}}}}
  - outside: {status.startTime: "2030-01-07T12:00:00Z"}
  - propose: ci
    change: {spec.template.spec.nodeSelector.pool: c}
    expect: {outcome: BLOCKED}
---
scenario: an indexed Job is resized
policy: k8s-job.policy.yaml
steps:
  - propose: ci
    desired: {spec: {completionMode: Indexed, completions: 2, parallelism: 2}}
  - propose: ci
    change: {spec.completions: 3, spec.parallelism: 3}
    expect: {patch: {spec: {completions: 3, parallelism: 3}}}
---
scenario: a suspended Job keeps the label that its own selector names
policy: k8s-job.policy.yaml
steps:
  - propose: operator
    desired: {spec: {suspend: true, manualSelector: true, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web, queue: a}}}}}
  - propose: operator
    desired: {spec: {suspend: true, manualSelector: true, selector: {matchLabels: {app: shop}}, template: {metadata: {labels: {app: shop, queue: b}}}}}
    expect: {target: {spec.template.metadata.labels: {app: web, queue: b}}}
