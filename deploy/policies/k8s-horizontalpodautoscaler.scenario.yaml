scenario: the server's spelling of a quantity is no drift, and status is not sent
policy: k8s-horizontalpodautoscaler.policy.yaml
target: {spec: {minReplicas: 1, maxReplicas: 5, metrics: [{type: Pods, pods: {target: {averageValue: 500m}}}]}}
steps:
  - propose: deploy
    desired: {spec: {maxReplicas: 8, metrics: [{type: Pods, pods: {target: {averageValue: 0.5}}}]}, status: {desiredReplicas: 0}}
    expect: {patch: {spec: {maxReplicas: 8}}}
