kind: core.ConfigMap
extends: builtin/kubernetes.Object
targetVersion: v1
fields:
  data: {missingMeans: {}}
  binaryData: {missingMeans: {}}
  # The server unwraps base64.
  binaryData.*: {compare: {normalize: 'value.replace("\n", "")'}}
rules:
  - name: marked-immutable
    path: [binaryData, data, immutable]
    when: live.?immutable.orValue(false)
    mode: immutable
    onDrop: remove
    because: the object is marked immutable
