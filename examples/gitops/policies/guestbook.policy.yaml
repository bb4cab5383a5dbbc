kind: apps.Deployment
for: {name: default/guestbook-ui}
rules:
  - {path: spec.replicas, owner: queue-scaler, others: initial, restrain: [kustomize-controller]}
