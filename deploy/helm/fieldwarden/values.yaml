# No image is published: build deploy/Dockerfile, and name it here.
image:
  repository: fieldwarden
  # The chart's appVersion if empty.
  tag: ""
  # sha256:..., to use instead of the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets with which to pull the image.
  pullSecrets: []

# False installs the agent alone, for the broker at agent.server.
broker:
  enabled: true

# Watches this cluster, and tells the broker who changed each field. It only reads. Its pod shares image, listenHost,
# both security contexts, podLabels, podAnnotations, priorityClassName, nodeSelector and tolerations with the broker's.
agent:
  enabled: false
  # The cluster's name at the broker.
  scope: ""
  # Take the scope from the cluster that had it. Set it for one upgrade, after this cluster was rebuilt.
  rebind: false
  # Watch only these kinds, such as apps.Deployment. `default` stands for the usual ones.
  kinds: []
  # Watch only these namespaces, which must exist. The agent may then read no others, and of the kinds without a
  # namespace only CustomResourceDefinitions.
  namespaces: []
  # What it may list and watch besides the defaults: ConfigMaps, Services, CustomResourceDefinitions, the namespace
  # kube-system itself, and the groups apps, batch, autoscaling, networking.k8s.io, rbac.authorization.k8s.io and
  # admissionregistration.k8s.io.
  read:
    # Such as cert-manager.io. A custom resource is skipped until its group is here. "*" is every group, now and later,
    # and so includes Secrets, even if the agent does not watch them.
    apiGroups: []
    # Resources of the core group, such as serviceaccounts or secrets.
    coreResources: []
  # Grants it `policies`, to draft one for each kind that has none. That grant also allows changing any policy.
  draftPolicies: false
  # The URL of a remote broker.
  server: ""
  # A Secret with the authority of the broker's certificate. Without one, the agent trusts tls.crt of
  # tls.secretName, or for a remote broker the system's authorities.
  ca:
    secretName: ""
    key: ca.crt
  # A Secret with a token, whose name in access.tokens is `agent`. Without one, the agent calls as its service
  # account, whose issuer's name in access.issuers is `cluster`.
  token:
    secretName: ""
    key: token
  # More variables, such as OTEL_EXPORTER_OTLP_ENDPOINT, in the form of a container's `env`.
  env: []
  # The agent's requests and limits. It keeps a copy of each object that it watches.
  resources:
    requests:
      cpu: 50m
      memory: 128Mi
    limits:
      memory: 1Gi

# Makes the agent an admission webhook, with two replicas, so that holds, pauses and rules bind every writer.
gate:
  enabled: false
  # `warn` changes and refuses nothing, and tells the writer what `enforce` would have done.
  mode: warn
  # `Fail` refuses writes while the API server cannot reach the gate. While only the broker is away, it goes by what it last knew.
  failurePolicy: Ignore
  # Watched kinds to gate besides the default built-in ones and Secrets, each in the version of its policy,
  # such as {group: cert-manager.io, version: v1, resource: certificates}.
  extraResources: []
  # Users that deploy again by themselves, besides Flux, such as system:serviceaccount:argocd:argocd-application-controller
  # where Argo CD self-heals. A held field is kept from their writes, which go on without it.
  reconcilers: []
  # Refuses the deletion of a Secret that a held pod template names. The gate is then shown each Secret that is deleted.
  guardSecrets: true
  # Has cert-manager issue the gate's certificate. Without a name, the chart makes one and keeps it.
  certManagerIssuer:
    name: ""
    kind: Issuer
    group: cert-manager.io
  # A Secret with the authority of the client certificate that the API server shows to webhooks. Others are then refused.
  clientCa:
    secretName: ""
    key: ca.crt

# The number of brokers. Null leaves it to an autoscaler.
replicas: 2

# A Secret with the URL of a Postgres, version 15 or later. The chart makes no Secret but the gate's. After changing the
# URL, restart the pods.
database:
  secretName: fieldwarden-database
  key: url

# A Secret with the key for digests of sensitive values. Without one, the key is kept in the database. Set it from the
# first install, or replace the key with serve.replaceDigestKey. After changing the key, restart the pods.
digestKey:
  secretName: ""
  key: digest.key

# TLS for the broker's gRPC port. Running pods reload a changed certificate.
tls:
  enabled: true
  # A Secret with tls.crt and tls.key.
  secretName: fieldwarden-tls
  # A Secret with the authorities whose client certificates name callers.
  clientCa:
    secretName: ""
    key: ca.crt

# Who may call. These lists are the access file of docs/install.md; while they are empty, nobody may. Running pods
# reload them once the kubelet has updated the files, which can take a minute or two.
access:
  enabled: true
  tokens: []
  issuers: []
  grants: []
  # A Secret with the whole file, to use instead of the lists.
  secretName: ""
  key: access.yaml

# Must be true before tls.enabled or access.enabled can be false, as behind a mesh.
insecure: false

# The policies that each pod applies as it starts. If one has an error, the new pod exits and the old ones stay.
policies:
  # Give the shipped policies to kinds that have never had one.
  builtin: true
  # Each policy's text, under any name, as from `--set-file policies.files.widget=widget.policy.yaml`. One that is
  # removed from here stays in force until `fieldwarden policy delete`.
  files: {}

# Flags of `fieldwarden serve`, in camel case: also cacheMib, callTimeout, databaseConnections, logLevel,
# maxCalls, maxConnections, maxStreams, noPreparedStatements, rateLimit, replaceDigestKey and retention.
serve:
  logFormat: json
  # Clients reconnect this often, and so spread over new replicas. Null turns it off.
  maxConnectionAge: 5m

# The address on which pods listen. Use "[::]" on a cluster with IPv6.
listenHost: 0.0.0.0

# More variables, such as OTEL_EXPORTER_OTLP_ENDPOINT, in the form of a container's `env`.
env: []
# More files, such as the database's CA certificate for `sslrootcert`, in the form of a pod's `volumes`.
volumes: []
# Where the broker's container mounts those volumes.
volumeMounts: []

# The Service through which clients reach the brokers.
service:
  type: ClusterIP
  port: 7411
  annotations: {}

# The read-only web page, on port 7410. Without access control it is reached only by `kubectl port-forward`.
ui:
  enabled: false
  # Where people open it. Alerts and dashboards link to this.
  url: http://127.0.0.1:7410

# The brokers' service account.
serviceAccount:
  create: true
  # The release's full name if empty.
  name: ""
  annotations: {}
  # The token is also mounted whenever one of access.issuers names a file of it.
  mountToken: false

# The brokers' PodDisruptionBudget.
disruptionBudget:
  enabled: true
  maxUnavailable: 1

# Lets in only these peers, each in the form of a NetworkPolicy's `from`.
networkPolicy:
  enabled: false
  # Who may call the broker.
  clients: []
  # Who may read the metrics, which are otherwise open to the cluster.
  scrapers: []
  # Who may open the web page.
  viewers: []
  # Who may call the gate, usually as an ipBlock. Unlike the others, an empty list lets everyone in.
  apiServers: []

# A ServiceMonitor, whose job is NAMESPACE/NAME. It needs the Prometheus Operator, and whichever labels its Prometheus
# selects.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
# A PrometheusRule with the alerts. It needs the Prometheus Operator, and whichever labels its Prometheus selects.
alerts:
  enabled: false
  labels: {}
  # Where your people read docs/runbook.md. Each alert's `runbook_url` is this, with its section's anchor.
  runbookUrl: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md
  # Each alert fires above its number.
  thresholds:
    # A share of all calls.
    FieldwardenCallsFailing: 0.05
    # Seconds, at the 99th percentile.
    FieldwardenDecisionsSlow: 0.25
    # Refused calls a second.
    FieldwardenShedding: 0
    # Fights in one kind.
    FieldwardenFight: 0
    # Resources of one kind.
    FieldwardenBlocked: 0
    # Seconds since a write was accepted.
    FieldwardenWriteStuck: 600
    # Seconds of lag.
    FieldwardenAgentBehind: 60
  # How long an alert's condition must last, by its name, such as {FieldwardenFight: 30m}.
  waits: {}

# ConfigMaps for Grafana's dashboard sidecar, which must watch this namespace. The dashboard Resource history also needs
# a Postgres data source.
dashboards:
  enabled: false
  labels:
    grafana_dashboard: "1"
  annotations: {}

# Each broker's requests and limits.
resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 1Gi

# The security context of each pod.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  # Mounted Secrets are readable only by this group.
  fsGroup: 65532
  seccompProfile:
    type: RuntimeDefault

# The security context of each container.
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

# More labels for each pod.
podLabels: {}
# More annotations for each pod.
podAnnotations: {}
# The priority class of each pod.
priorityClassName: ""
# The labels of the nodes on which pods may run.
nodeSelector: {}
# The taints that pods tolerate.
tolerations: []
# The affinity of the brokers' pods.
affinity: {}
# If empty, replicas prefer different nodes and zones.
topologySpreadConstraints: []

# The name of the objects. If empty, the release's name, with -fieldwarden unless it has that word.
fullnameOverride: ""
