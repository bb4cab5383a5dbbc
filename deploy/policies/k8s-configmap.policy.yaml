kind: core.ConfigMap
extends: builtin/kubernetes.Metadata
targetVersion: v1
fields:
  data: {missingMeans: {}, hidden: values}
  binaryData: {missingMeans: {}, hidden: values}
  # The server unwraps base64.
  binaryData.*: {compare: {normalize: 'value.replace("\n", "")'}}
rules:
  - name: marked-immutable
    path: [binaryData, data, immutable]
    when: live.?immutable.orValue(false)
    mode: immutable
    onDrop: remove
    because: the object is marked immutable
