kind: core.Secret
extends: builtin/kubernetes.Object
targetVersion: v1
fields:
  # kubectl and other tools copy the whole manifest into one.
  metadata.annotations: {sensitive: true}
  type: {missingMeans: Opaque, compare: {normalize: 'value == "" ? "Opaque" : value'}}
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
