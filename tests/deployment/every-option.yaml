# Values that take each optional branch of the templates.
image:
  repository: team/fieldwarden
  digest: sha256:0000000000000000000000000000000000000000000000000000000000000000
  pullSecrets: [pull]
replicas: 3
digestKey: {secretName: digest}
tls: {clientCa: {secretName: client-ca}}
access: {secretName: access}
policies: {files: {widget: "kind: Widget\n"}}
listenHost: "[::]"
env: [{name: OTEL_SERVICE_NAME, value: warden}]
volumes: [{name: database-ca, configMap: {name: database-ca}}]
volumeMounts: [{name: database-ca, mountPath: /etc/database-ca}]
service: {type: LoadBalancer, port: 443, annotations: {example.org/internal: "true"}}
serviceAccount: {name: warden, annotations: {example.org/role: warden}, mountToken: true}
disruptionBudget: {maxUnavailable: 50%}
networkPolicy:
  enabled: true
  clients: [{namespaceSelector: {matchLabels: {team: shop}}}]
  scrapers: [{podSelector: {matchLabels: {app: prometheus}}}]
  viewers: [{podSelector: {matchLabels: {app: ingress}}}]
ui: {enabled: true, url: "https://warden.example.org/"}
serviceMonitor: {enabled: true, labels: {release: monitoring}}
alerts: {enabled: true, labels: {release: monitoring}}
dashboards: {enabled: true, annotations: {grafana_folder: Fieldwarden}}
podLabels: {team: platform}
podAnnotations: {example.org/owner: platform}
priorityClassName: system-cluster-critical
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: dedicated, operator: Exists}]
affinity:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {team: platform}}}
topologySpreadConstraints:
  - {topologyKey: rack, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {team: platform}}}
agent:
  enabled: true
  scope: prod
  kinds: [default, core.Secret]
  read: {apiGroups: [example.org], coreResources: [secrets]}
  ca: {secretName: ca}
  token: {secretName: agent}
  env: [{name: FIELDWARDEN_LOG_LEVEL, value: debug}]
