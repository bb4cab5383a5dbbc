kind: apps.DaemonSet
extends: builtin/kubernetes.Selecting
targetVersion: v1
fields:
  spec.minReadySeconds: {missingMeans: 0}
  # Half of it left behind under OnDelete turns to zeros, which RollingUpdate later refuses.
  spec.updateStrategy.rollingUpdate: {whole: true}
  spec.updateStrategy: {filledIn: true}
  spec.updateStrategy.rollingUpdate.*: {filledIn: true}
rules:
  - name: set-by-the-server
    path: metadata.annotations["deprecated.daemonset.template.generation"]
    mode: never
    because: Kubernetes sets it
  - name: immutable
    path: spec.selector
    mode: immutable
    onDrop: remove
    because: Kubernetes refuses to change it
