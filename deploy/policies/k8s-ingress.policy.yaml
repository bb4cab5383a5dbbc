kind: networking.k8s.io.Ingress
extends: builtin/kubernetes.Metadata
targetVersion: v1
fields:
  spec.ingressClassName: {filledIn: true}
  spec.defaultBackend: {oneOf: [resource, service]}
  spec.defaultBackend.resource: {atomic: true}
  spec.defaultBackend.service.port: {atomic: true}
  spec.rules: {missingMeans: []}
  spec.tls: {missingMeans: []}
rules:
  - name: set-by-the-server
    path: status
    mode: never
    because: Kubernetes sets it
