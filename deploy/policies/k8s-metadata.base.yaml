# What holds for every Kubernetes object.
kind: kubernetes.Metadata
versionField: metadata.resourceVersion
attribution: managedFields
fields:
  metadata.finalizers: {list: set}
  metadata.ownerReferences: {keys: [uid]}
  metadata.ownerReferences[*]: {atomic: true}
  metadata.annotations: {missingMeans: {}}
  metadata.labels: {missingMeans: {}}
  # Copies of the whole manifest.
  metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]: &hidden {hidden: values}
  metadata.annotations["kapp.k14s.io/original"]: *hidden
  metadata.annotations["objectset.rio.cattle.io/applied"]: *hidden
  metadata.annotations["banzaicloud.com/last-applied"]: *hidden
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
  - name: handshakes
    path:
      - metadata.annotations["argocd.argoproj.io/refresh"]
      - metadata.annotations["argocd.argoproj.io/hydrate"]
      - metadata.annotations["argocd.argoproj.io/refresh-timestamp"]
      - metadata.annotations["argocd.argoproj.io/hydrate-timestamp"]
    fight: ignore
    because: one party sets it as a request, and the other removes it when that is done
