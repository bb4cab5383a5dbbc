kind: core.Secret
extends: builtin/kubernetes.Metadata
targetVersion: v1
fields:
  # All is sensitive but what is known to be plain, so a misspelt or misplaced `stringData` is too. So are the
  # annotations, as kubectl and other tools copy the whole manifest into one.
  "*": &sensitive {sensitive: true}
  metadata.*: *sensitive
  metadata.labels.*.*: *sensitive
  metadata.annotations: *sensitive
  apiVersion: &plain {sensitive: false}
  kind: *plain
  immutable: *plain
  metadata: *plain
  metadata.creationTimestamp: *plain
  metadata.deletionGracePeriodSeconds: *plain
  metadata.deletionTimestamp: *plain
  metadata.finalizers: *plain
  metadata.generateName: *plain
  metadata.generation: *plain
  metadata.labels: *plain
  metadata.managedFields: *plain
  metadata.name: *plain
  metadata.namespace: *plain
  metadata.ownerReferences: *plain
  metadata.resourceVersion: *plain
  metadata.selfLink: *plain
  metadata.uid: *plain
  type: {sensitive: false, missingMeans: Opaque, compare: {normalize: 'value == "" ? "Opaque" : value'}}
  data: {sensitive: true, missingMeans: {}}
  # The server unwraps base64.
  data.*: {compare: {normalize: 'value.replace("\n", "")'}}
  stringData: {aliasOf: data, encode: base64}
rules:
  # Leaving out the default changes nothing, so it needs no replacement.
  - name: immutable-default
    path: type
    when: liveValue == "Opaque"
    mode: immutable
    because: Kubernetes refuses to change it
  - name: immutable
    path: type
    mode: immutable
    onDrop: remove
    because: Kubernetes refuses to change it
  - name: marked-immutable
    path: [data, immutable]
    when: live.?immutable.orValue(false)
    mode: immutable
    onDrop: remove
    because: the object is marked immutable
