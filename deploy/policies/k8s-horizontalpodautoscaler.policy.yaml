kind: autoscaling.HorizontalPodAutoscaler
extends: builtin/kubernetes.Metadata
targetVersion: v2
fields:
  spec.behavior: &filled {filledIn: true}
  spec.metrics: *filled
  spec.minReplicas: *filled
  spec.behavior.*.tolerance: &quantity {compare: quantity}
  spec.metrics[*].*.target.averageValue: *quantity
  spec.metrics[*].*.target.value: *quantity
rules:
  - name: set-by-the-server
    path: status
    mode: never
    because: Kubernetes sets it
