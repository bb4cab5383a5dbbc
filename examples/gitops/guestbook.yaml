# What docs/gitops.md has Flux deploy: the guestbook of Argo CD's public examples, whose Deployment has `replicas: 1`.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: guestbook, namespace: flux-system}
spec:
  interval: 10m
  url: https://github.com/argoproj/argocd-example-apps
  ref: {branch: master, commit: 0d521c6e049889134f3122eb32d7ed342f43ca0d}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: guestbook, namespace: flux-system}
spec:
  interval: 10m
  sourceRef: {kind: GitRepository, name: guestbook}
  path: ./guestbook
  targetNamespace: default
  prune: true
