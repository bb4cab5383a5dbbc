kind: apps.Deployment
extends: builtin/kubernetes.Selecting
targetVersion: v1
fields:
  spec.minReadySeconds: {missingMeans: 0}
  spec.paused: {missingMeans: false}
  spec.progressDeadlineSeconds: &filled {filledIn: true}
  spec.strategy: *filled
rules:
  - name: set-by-the-server
    path: metadata.annotations["deployment.kubernetes.io/revision"]
    mode: never
    because: Kubernetes sets it
  - name: autoscaled
    path: spec.replicas
    when: context.?hasAutoscaler.orValue(false)
    owner: horizontal-pod-autoscaler
    others: initial
    # The field managers of Helm, Argo CD, Flux and `kubectl apply`.
    restrain:
      - helm
      - argocd-controller
      - argocd-application-controller
      - helm-controller
      - kustomize-controller
      - kubectl
      - kubectl-client-side-apply
    onDrop: keep
    because: an autoscaler sets the count
  # Removing the count would reset it to 1, perhaps just before an autoscaler takes over.
  - name: replicas
    path: spec.replicas
    onDrop: keep
  - name: immutable
    path: spec.selector
    mode: immutable
    onDrop: remove
    because: Kubernetes refuses to change it
  - name: no-rolling-update
    path: spec.strategy.rollingUpdate
    when: next.?spec.?strategy.?type.orValue("") == "Recreate"
    mode: absent
    because: Kubernetes refuses it with the type Recreate
