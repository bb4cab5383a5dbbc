# What holds for every Kubernetes object.
kind: kubernetes.Object
versionField: metadata.resourceVersion
attribution: managedFields
fields:
  metadata.finalizers: {list: set}
  metadata.ownerReferences: {keys: [uid]}
  metadata.ownerReferences[*]: {atomic: true}
  metadata.annotations: {missingMeans: {}}
  metadata.labels: {missingMeans: {}}
rules:
  - name: set-by-the-server
    path:
      - metadata.creationTimestamp
      - metadata.deletionGracePeriodSeconds
      - metadata.deletionTimestamp
      - metadata.generation
      - metadata.managedFields
      - metadata.selfLink
      - metadata.uid
    mode: never
    because: Kubernetes sets it
  - name: identity
    path: [apiVersion, kind, metadata.name, metadata.namespace]
    onDrop: keep
    because: it names the object
