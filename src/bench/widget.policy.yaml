kind: bench.Widget
versionField: metadata.resourceVersion
fields:
  spec.items: {keys: [name]}
rules:
  - path: spec.counter
    when: next.?spec.?autoscaling.?enabled.orValue(false)
    owner: autoscaler
