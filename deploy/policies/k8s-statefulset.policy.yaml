kind: apps.StatefulSet
extends: builtin/kubernetes.Selecting
targetVersion: v1
fields:
  spec.minReadySeconds: {missingMeans: 0}
  spec.podManagementPolicy: {missingMeans: OrderedReady, compare: {normalize: 'value == "" ? "OrderedReady" : value'}}
  spec.serviceName: {missingMeans: ""}
  spec.volumeClaimTemplates: {missingMeans: []}
  spec.volumeClaimTemplates[*].apiVersion: {missingMeans: v1}
  spec.volumeClaimTemplates[*].kind: {missingMeans: PersistentVolumeClaim}
  spec.volumeClaimTemplates[*].spec.volumeMode: {missingMeans: Filesystem}
  spec.volumeClaimTemplates[*].status: {missingMeans: {}}
  spec.volumeClaimTemplates[*].status.phase: {missingMeans: Pending}
  spec.persistentVolumeClaimRetentionPolicy: &filled {filledIn: true}
  spec.updateStrategy: *filled
rules:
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
  # Leaving out the default changes nothing, so it needs no replacement.
  - name: immutable-default
    path: [spec.podManagementPolicy, spec.serviceName]
    when: liveValue in ["OrderedReady", ""]
    mode: immutable
    because: Kubernetes refuses to change it
  - name: immutable
    path: [spec.podManagementPolicy, spec.selector, spec.serviceName, spec.volumeClaimTemplates]
    mode: immutable
    onDrop: remove
    because: Kubernetes refuses to change it
  - name: no-rolling-update
    path: spec.updateStrategy.rollingUpdate
    when: next.?spec.?updateStrategy.?type.orValue("") == "OnDelete"
    mode: absent
    because: Kubernetes refuses it with the type OnDelete
