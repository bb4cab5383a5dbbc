# An object with a pod template anywhere in its `spec`, as of Kubernetes 1.34.
kind: kubernetes.Workload
extends: builtin/kubernetes.Metadata
fields:
  spec.**.template.spec.containers: &named {keys: [name]}
  spec.**.template.spec.initContainers: {keys: [name], ordered: true}
  spec.**.template.spec.imagePullSecrets: *named
  spec.**.template.spec.resourceClaims: *named
  spec.**.template.spec.schedulingGates: *named
  spec.**.template.spec.volumes: *named
  spec.**.template.spec.hostAliases: {keys: [ip]}
  spec.**.template.spec.topologySpreadConstraints: {keys: [topologyKey, whenUnsatisfiable]}
  spec.**.template.spec.*[*].ports: {keys: [containerPort, protocol]}
  spec.**.template.spec.*[*].volumeDevices: {keys: [devicePath]}
  spec.**.template.spec.*[*].volumeMounts: {keys: [mountPath]}
  spec.**.resources.claims: *named
  # $(NAME) sees only the variables before it.
  spec.**.template.spec.*[*].env: {keys: [name], ordered: true}

  # Atomic rather than oneOf, which would refuse the valid `value: ""` beside a valueFrom.
  spec.**.env[*]: &atomic {atomic: true}
  spec.**.selector: *atomic
  spec.**.labelSelector: *atomic
  spec.**.dataSource: *atomic
  spec.**.appArmorProfile: *atomic
  spec.**.seccompProfile: *atomic
  spec.**.template.spec.nodeSelector: {atomic: true, missingMeans: {}}

  # The server adds defaults to these, which are invalid when left behind alone.
  spec.**.livenessProbe: &probe {whole: true, oneOf: [exec, grpc, httpGet, tcpSocket]}
  spec.**.readinessProbe: *probe
  spec.**.startupProbe: *probe
  spec.**.template.spec.**.grpc: &whole {whole: true, required: true}
  spec.**.template.spec.**.httpGet: *whole
  spec.**.template.spec.volumes[*].*: *whole

  # What the server refuses a workload, container, probe, mount or volume without.
  spec.selector: &required {required: true}
  spec.**.template.spec.containers[*].image: *required
  spec.**.template.spec.initContainers[*].image: *required
  spec.**.exec: *required
  spec.**.tcpSocket: *required
  spec.**.grpc.port: *required
  spec.**.httpGet.port: *required
  spec.**.volumeDevices[*].name: *required
  spec.**.volumeMounts[*].name: *required
  spec.**.topologySpreadConstraints[*].maxSkew: *required
  spec.**.volumes[*].configMap.name: *required
  spec.**.volumes[*].csi.driver: *required
  spec.**.volumes[*].hostPath.path: *required
  spec.**.volumes[*].nfs.*: *required
  spec.**.volumes[*].persistentVolumeClaim.claimName: *required
  spec.**.volumes[*].secret.secretName: *required

  # Defaults, which keep nothing from being removed.
  spec.revisionHistoryLimit: &filled {filledIn: true}
  spec.replicas: *filled
  spec.**.template.spec.dnsPolicy: *filled
  spec.**.template.spec.restartPolicy: *filled
  spec.**.template.spec.schedulerName: *filled
  spec.**.template.spec.terminationGracePeriodSeconds: *filled
  spec.**.imagePullPolicy: *filled
  spec.**.terminationMessagePath: *filled
  spec.**.terminationMessagePolicy: *filled
  spec.**.failureThreshold: *filled
  spec.**.periodSeconds: *filled
  spec.**.successThreshold: *filled
  spec.**.timeoutSeconds: *filled
  spec.**.grpc.service: *filled
  spec.**.httpGet.path: *filled
  spec.**.httpGet.scheme: *filled
  spec.**.volumes[*].*.defaultMode: *filled
  spec.**.volumes[*].azureDisk.cachingMode: *filled
  spec.**.volumes[*].azureDisk.fsType: *filled
  spec.**.volumes[*].azureDisk.kind: *filled
  spec.**.volumes[*].emptyDir: *filled
  spec.**.volumes[*].ephemeral.volumeClaimTemplate.spec.volumeMode: *filled
  spec.**.volumes[*].hostPath.type: *filled
  spec.**.volumes[*].image.pullPolicy: *filled
  spec.**.volumes[*].iscsi.iscsiInterface: *filled
  spec.**.volumes[*].rbd.keyring: *filled
  spec.**.volumes[*].rbd.pool: *filled
  spec.**.volumes[*].rbd.user: *filled
  spec.**.volumes[*].scaleIO.fsType: *filled
  spec.**.volumes[*].scaleIO.storageMode: *filled

  spec.**.lifecycle.*: {oneOf: [exec, httpGet, sleep, tcpSocket]}
  spec.**.template.spec.resourceClaims[*]: {oneOf: [resourceClaimName, resourceClaimTemplateName]}
  spec.**.template.spec.volumes[*]:
    oneOf:
      [awsElasticBlockStore, azureDisk, azureFile, cephfs, cinder, configMap, csi, downwardAPI, emptyDir, ephemeral,
       fc, flexVolume, flocker, gcePersistentDisk, gitRepo, glusterfs, hostPath, image, iscsi, nfs,
       persistentVolumeClaim, photonPersistentDisk, portworxVolume, projected, quobyte, rbd, scaleIO, secret,
       storageos, vsphereVolume]

  spec.**.resources.limits.*: &quantity {compare: quantity}
  spec.**.resources.requests.*: *quantity
  spec.**.emptyDir.sizeLimit: *quantity
  spec.**.template.spec.overhead.*: *quantity

  # Defaults in keys and in atomic values. Any other default is a field that nobody declares.
  spec.**.ports[*].protocol: {missingMeans: TCP}
  spec.**.fieldRef.apiVersion: {missingMeans: v1}
  spec.**.fileKeyRef.optional: {missingMeans: false}
  spec.**.resourceFieldRef.divisor: {compare: quantity, missingMeans: "0"}
  spec.**.serviceAccountToken.expirationSeconds: {missingMeans: 3600}

  # Zeros that the server leaves out. It keeps others, such as `runAsUser: 0`, which mean something.
  spec.**.hostIPC: &off {missingMeans: false}
  spec.**.hostNetwork: *off
  spec.**.hostPID: *off
  spec.**.readOnly: *off
  spec.**.stdin: *off
  spec.**.stdinOnce: *off
  spec.**.tty: *off
  spec.**.initialDelaySeconds: &zero {missingMeans: 0}
  spec.**.ports[*].hostPort: *zero
  spec.**.volumes[*].*.partition: *zero
  spec.**.template.spec.hostname: &blank {missingMeans: ""}
  spec.**.template.spec.nodeName: *blank
  spec.**.template.spec.priorityClassName: *blank
  # The server copies each of these two names into the other.
  spec.**.template.spec.serviceAccount: &copied {missingMeans: "", filledIn: true}
  spec.**.template.spec.serviceAccountName: *copied
  spec.**.template.spec.subdomain: *blank
  spec.**.template.spec.*[*].workingDir: *blank
  spec.**.emptyDir.medium: *blank
  spec.**.env[*].value: {missingMeans: "", hidden: values}
  spec.**.envFrom[*].prefix: *blank
  spec.**.httpGet.host: *blank
  spec.**.ports[*].hostIP: *blank
  spec.**.ports[*].name: *blank
  spec.**.resourceFieldRef.containerName: *blank
  spec.**.seLinuxOptions.*: *blank
  spec.**.serviceAccountToken.audience: *blank
  spec.**.spec.volumeName: *blank
  spec.**.tcpSocket.host: *blank
  spec.**.tolerations[*].*: *blank
  spec.**.volumeMounts[*].subPath: *blank
  spec.**.volumeMounts[*].subPathExpr: *blank
  spec.**.volumes[*].*.fsType: *blank
  spec.**.affinity.*.*: &no-items {missingMeans: []}
  spec.**.args: &hidden-items {missingMeans: [], hidden: values}
  spec.**.capabilities.*: *no-items
  spec.**.command: *hidden-items
  spec.**.dnsConfig.*: *no-items
  spec.**.envFrom: *no-items
  spec.**.httpHeaders: *no-items
  spec.**.httpHeaders[*].value: {hidden: values}
  spec.**.items: *no-items
  spec.**.matchExpressions: *no-items
  spec.**.matchFields: *no-items
  spec.**.matchLabelKeys: *no-items
  spec.**.mismatchLabelKeys: *no-items
  spec.**.namespaces: *no-items
  spec.**.readinessGates: *no-items
  spec.**.resizePolicy: *no-items
  spec.**.supplementalGroups: *no-items
  spec.**.sysctls: *no-items
  spec.**.tolerations: *no-items
  spec.**.values: *no-items
  spec.**.metadata.annotations: &no-members {missingMeans: {}}
  spec.**.metadata.labels: *no-members
  spec.**.csi.volumeAttributes: *no-members
  spec.**.matchLabels: *no-members
  spec.**.resources.limits: *no-members
  spec.**.resources.requests: *no-members
  spec.**.template.spec.overhead: *no-members
rules:
  - name: set-by-the-server
    path: status
    mode: never
    because: Kubernetes sets it
  - name: service-account-alias
    path: spec.template.spec.serviceAccount
    when: >-
      next.?spec.?template.?spec.?serviceAccountName.orValue("") == ""
      && desired.?spec.?template.?spec.?serviceAccount.orValue("") == ""
    mode: absent
    because: the server would restore a removed serviceAccountName from this old name for it
