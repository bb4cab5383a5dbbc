scenario: one operator adds a finalizer, and another strips it
policy: {kind: apps.Deployment, extends: builtin/apps.Deployment}
target: {metadata: {finalizers: [keep]}}
steps:
  - {observe: backup, change: {metadata.finalizers: [keep, backup]}}
  - {observe: null, change: {metadata.finalizers: [keep]}}
  - {observe: backup, change: {metadata.finalizers: [keep, backup]}}
  - {observe: null, change: {metadata.finalizers: [keep]}}
  - {observe: backup, change: {metadata.finalizers: [keep, backup]}}
  - {observe: null, change: {metadata.finalizers: [keep]}}
  - {observe: backup, change: {metadata.finalizers: [keep, backup]}}
  - {observe: null, change: {metadata.finalizers: [keep]}}
  - {wait: 1s, expect: {fights: ['metadata.finalizers[="backup"]']}}
---
scenario: one creates an object, and another deletes it
steps:
  - {observe: operator, uid: u0, change: {a: 1}}
  - {observe: null, delete: true}
  - {observe: operator, uid: u1, change: {a: 1}}
  - {observe: null, delete: true}
  - {observe: operator, uid: u2, change: {a: 1}}
  - {observe: null, delete: true}
  - {observe: operator, uid: u3, change: {a: 1}}
  - {observe: null, delete: true}
  - {wait: 1s, expect: {fights: [""]}}
---
scenario: a manager that keeps creating what someone deletes is in a fight, and is never backed off
policy: {kind: k, fight: {after: 2, then: backoff}}
steps:
  - {propose: a, desired: {x: 1}}
  - replace: null
  - {propose: a, expect: {outcome: CREATE}}
  - replace: null
  - {propose: a, expect: {outcome: CREATE}}
  - replace: null
  - {propose: a, expect: {outcome: CREATE}}
  - {wait: 1s, expect: {fights: [""]}}
---
scenario: two Kustomizations on one object are told apart by their stamp
policy: {kind: apps.Deployment, extends: builtin/apps.Deployment}
target: {metadata: {labels: {kustomize.toolkit.fluxcd.io/namespace: flux-system}}}
steps:
  - {observe: kustomize-controller, change: {spec.replicas: 2, 'metadata.labels["kustomize.toolkit.fluxcd.io/name"]': shop}}
  - {observe: kustomize-controller, change: {spec.replicas: 3, 'metadata.labels["kustomize.toolkit.fluxcd.io/name"]': base}}
  - {observe: kustomize-controller, change: {spec.replicas: 2, 'metadata.labels["kustomize.toolkit.fluxcd.io/name"]': shop}}
  - {observe: kustomize-controller, change: {spec.replicas: 3, 'metadata.labels["kustomize.toolkit.fluxcd.io/name"]': base}}
  - {observe: kustomize-controller, change: {spec.replicas: 2, 'metadata.labels["kustomize.toolkit.fluxcd.io/name"]': shop}}
  - {observe: kustomize-controller, change: {spec.replicas: 3, 'metadata.labels["kustomize.toolkit.fluxcd.io/name"]': base}}
  - {observe: kustomize-controller, change: {spec.replicas: 2, 'metadata.labels["kustomize.toolkit.fluxcd.io/name"]': shop}}
  - {observe: kustomize-controller, change: {spec.replicas: 3, 'metadata.labels["kustomize.toolkit.fluxcd.io/name"]': base}}
  - {wait: 1s, expect: {fights: ['metadata.labels["kustomize.toolkit.fluxcd.io/name"]', spec.replicas]}}
---
scenario: so are two Argo CD applications
policy: {kind: apps.Deployment, extends: builtin/apps.Deployment}
target: {}
steps:
  - {observe: argocd-controller, change: {spec.replicas: 2, 'metadata.annotations["argocd.argoproj.io/tracking-id"]': 'shop:apps/Deployment:shop/web'}}
  - {observe: argocd-controller, change: {spec.replicas: 3, 'metadata.annotations["argocd.argoproj.io/tracking-id"]': 'base:apps/Deployment:shop/web'}}
  - {observe: argocd-controller, change: {spec.replicas: 2, 'metadata.annotations["argocd.argoproj.io/tracking-id"]': 'shop:apps/Deployment:shop/web'}}
  - {observe: argocd-controller, change: {spec.replicas: 3, 'metadata.annotations["argocd.argoproj.io/tracking-id"]': 'base:apps/Deployment:shop/web'}}
  - {observe: argocd-controller, change: {spec.replicas: 2, 'metadata.annotations["argocd.argoproj.io/tracking-id"]': 'shop:apps/Deployment:shop/web'}}
  - {observe: argocd-controller, change: {spec.replicas: 3, 'metadata.annotations["argocd.argoproj.io/tracking-id"]': 'base:apps/Deployment:shop/web'}}
  - {observe: argocd-controller, change: {spec.replicas: 2, 'metadata.annotations["argocd.argoproj.io/tracking-id"]': 'shop:apps/Deployment:shop/web'}}
  - {observe: argocd-controller, change: {spec.replicas: 3, 'metadata.annotations["argocd.argoproj.io/tracking-id"]': 'base:apps/Deployment:shop/web'}}
  - {wait: 1s, expect: {fights: ['metadata.annotations["argocd.argoproj.io/tracking-id"]', spec.replicas]}}
---
scenario: and two Helm releases
policy: {kind: apps.Deployment, extends: builtin/apps.Deployment}
target: {metadata: {annotations: {meta.helm.sh/release-namespace: shop}}}
steps:
  - {observe: helm, change: {spec.replicas: 2, 'metadata.annotations["meta.helm.sh/release-name"]': a}}
  - {observe: helm, change: {spec.replicas: 3, 'metadata.annotations["meta.helm.sh/release-name"]': b}}
  - {observe: helm, change: {spec.replicas: 2, 'metadata.annotations["meta.helm.sh/release-name"]': a}}
  - {observe: helm, change: {spec.replicas: 3, 'metadata.annotations["meta.helm.sh/release-name"]': b}}
  - {observe: helm, change: {spec.replicas: 2, 'metadata.annotations["meta.helm.sh/release-name"]': a}}
  - {observe: helm, change: {spec.replicas: 3, 'metadata.annotations["meta.helm.sh/release-name"]': b}}
  - {observe: helm, change: {spec.replicas: 2, 'metadata.annotations["meta.helm.sh/release-name"]': a}}
  - {observe: helm, change: {spec.replicas: 3, 'metadata.annotations["meta.helm.sh/release-name"]': b}}
  - {wait: 1s, expect: {fights: ['metadata.annotations["meta.helm.sh/release-name"]', spec.replicas]}}
---
scenario: a nightly scale-down that leaves no name, and restores the count a little earlier each day, is no fight
target: {size: 6}
steps:
  - {observe: null, change: {size: 0}}
  - {wait: 11h59m}
  - {observe: kubectl, change: {size: 3}}
  - {observe: kube-controller-manager, change: {size: 6}, expect: {fights: []}}
  - {wait: 12h}
  - {observe: null, change: {size: 0}}
  - {wait: 11h59m}
  - {observe: kubectl, change: {size: 3}}
  - {observe: kube-controller-manager, change: {size: 6}, expect: {fights: []}}
  - {wait: 12h}
  - {observe: null, change: {size: 0}}
  - {wait: 11h59m}
  - {observe: kubectl, change: {size: 3}}
  - {observe: kube-controller-manager, change: {size: 6}, expect: {fights: []}}
  - {wait: 12h}
  - {observe: null, change: {size: 0}}
  - {wait: 11h59m}
  - {observe: kubectl, change: {size: 3}}
  - {observe: kube-controller-manager, change: {size: 6}, expect: {fights: []}}
  - {wait: 12h}
  - {observe: null, change: {size: 0}}
  - {wait: 11h59m}
  - {observe: kubectl, change: {size: 3}}
  - {observe: kube-controller-manager, change: {size: 6}, expect: {fights: []}}
  - {wait: 12h}
---
scenario: an object that the control plane deletes, or that is made for another owner, is no fight
policy: {kind: k, fight: {after: 1}}
steps:
  - {observe: operator, uid: a, change: {a: 1}}
  - {observe: kube-controller-manager, delete: true}
  - {observe: operator, uid: b, change: {a: 1}, expect: {fights: []}}
  - {observe: null, delete: true}
  - {observe: operator, uid: c, change: {metadata.ownerReferences: [{uid: new}]}, expect: {fights: []}}
---
scenario: a hook that is made and cleaned up at each upgrade is no fight, and neither is a Job
policy: {kind: k, fight: {after: 1}}
steps:
  - {observe: helm, uid: u0, change: {'metadata.annotations["helm.sh/hook"]': pre-upgrade}, expect: {fights: []}}
  - {observe: cleaner, delete: true, expect: {fights: []}}
  - {observe: helm, uid: u1, change: {'metadata.annotations["helm.sh/hook"]': pre-upgrade}, expect: {fights: []}}
  - {observe: cleaner, delete: true, expect: {fights: []}}
  - {observe: helm, uid: u2, change: {'metadata.annotations["helm.sh/hook"]': pre-upgrade}, expect: {fights: []}}
  - {observe: cleaner, delete: true, expect: {fights: []}}
---
scenario: a Job that runs again under its name is no fight
policy: {kind: batch.Job, fight: {after: 1}}
steps:
  - {observe: kustomize-controller, uid: a, change: {spec.ttlSecondsAfterFinished: 60}}
  - {observe: null, delete: true}
  - {observe: kustomize-controller, uid: b, change: {spec.ttlSecondsAfterFinished: 60}, expect: {fights: []}}
---
scenario: a healthy day of rollouts, restarts, autoscaling, refreshes and renewed certificates has no fight
policy: {kind: apps.Deployment, extends: builtin/apps.Deployment}
target: {spec: {replicas: 2, template: {spec: {containers: [{name: web, image: "web:0"}]}}}}
steps:
  - {observe: helm, change: {'spec.template.spec.containers[name="web"].image': "web:1"}}
  - {observe: kube-controller-manager, change: {'metadata.annotations["deployment.kubernetes.io/revision"]': "1", spec.replicas: 5}}
  - {observe: keda, change: {spec.replicas: 1}}
  - {observe: kubectl-rollout, change: {spec.template.metadata.annotations.restartedAt: "0"}}
  - {observe: cainjector, change: {metadata.annotations.authority: ca-0}}
  - {observe: argocd-server, change: {'metadata.annotations["argocd.argoproj.io/refresh"]': normal}}
  - {observe: null, change: {'metadata.annotations["argocd.argoproj.io/refresh"]': null}, expect: {fights: []}}
  - {wait: 4h}
  - {observe: helm, change: {'spec.template.spec.containers[name="web"].image': "web:2"}}
  - {observe: kube-controller-manager, change: {'metadata.annotations["deployment.kubernetes.io/revision"]': "2", spec.replicas: 5}}
  - {observe: keda, change: {spec.replicas: 1}}
  - {observe: kubectl-rollout, change: {spec.template.metadata.annotations.restartedAt: "1"}}
  - {observe: cainjector, change: {metadata.annotations.authority: ca-1}}
  - {observe: argocd-server, change: {'metadata.annotations["argocd.argoproj.io/refresh"]': normal}}
  - {observe: null, change: {'metadata.annotations["argocd.argoproj.io/refresh"]': null}, expect: {fights: []}}
  - {wait: 4h}
  - {observe: helm, change: {'spec.template.spec.containers[name="web"].image': "web:1"}}
  - {observe: kube-controller-manager, change: {'metadata.annotations["deployment.kubernetes.io/revision"]': "3", spec.replicas: 5}}
  - {observe: keda, change: {spec.replicas: 1}}
  - {observe: kubectl-rollout, change: {spec.template.metadata.annotations.restartedAt: "2"}}
  - {observe: cainjector, change: {metadata.annotations.authority: ca-2}}
  - {observe: argocd-server, change: {'metadata.annotations["argocd.argoproj.io/refresh"]': normal}}
  - {observe: null, change: {'metadata.annotations["argocd.argoproj.io/refresh"]': null}, expect: {fights: []}}
  - {wait: 4h}
  - {observe: helm, change: {'spec.template.spec.containers[name="web"].image': "web:2"}}
  - {observe: kube-controller-manager, change: {'metadata.annotations["deployment.kubernetes.io/revision"]': "4", spec.replicas: 5}}
  - {observe: keda, change: {spec.replicas: 1}}
  - {observe: kubectl-rollout, change: {spec.template.metadata.annotations.restartedAt: "3"}}
  - {observe: cainjector, change: {metadata.annotations.authority: ca-3}}
  - {observe: argocd-server, change: {'metadata.annotations["argocd.argoproj.io/refresh"]': normal}}
  - {observe: null, change: {'metadata.annotations["argocd.argoproj.io/refresh"]': null}, expect: {fights: []}}
  - {wait: 4h}
  - {observe: helm, change: {'spec.template.spec.containers[name="web"].image': "web:1"}}
  - {observe: kube-controller-manager, change: {'metadata.annotations["deployment.kubernetes.io/revision"]': "5", spec.replicas: 5}}
  - {observe: keda, change: {spec.replicas: 1}}
  - {observe: kubectl-rollout, change: {spec.template.metadata.annotations.restartedAt: "4"}}
  - {observe: cainjector, change: {metadata.annotations.authority: ca-4}}
  - {observe: argocd-server, change: {'metadata.annotations["argocd.argoproj.io/refresh"]': normal}}
  - {observe: null, change: {'metadata.annotations["argocd.argoproj.io/refresh"]': null}, expect: {fights: []}}
  - {wait: 4h}
---
scenario: a rule that only ignores fights leaves its field to the rules after it
policy:
  kind: k
  fight: {after: 1, then: backoff}
  rules: [{path: [a, b], fight: ignore}, {path: b, mode: initial}]
steps:
  - {propose: op, desired: {a: 1, b: 1}}
  - outside: {a: 2, b: 2}
  - {propose: op, expect: {patch: {a: 1}, warnings: [], fights: []}}
  - outside: {a: 2, b: 2}
  - {propose: op, expect: {patch: {a: 1}, warnings: [], fights: []}}
---
scenario: a rule's owner starts no fight, and a rule does not hide one that goes on in spite of it
policy: {kind: k, fight: {after: 1}, rules: [{path: a, owner: one}]}
target: {a: 0, b: 0}
steps:
  - {observe: one, change: {a: 1, b: 1}}
  - {observe: null, change: {a: 2, b: 2}}
  - {observe: one, change: {a: 1, b: 1}, expect: {fights: [b]}}
  - policy: {kind: k, fight: {after: 1}, rules: [{path: [a, b], owner: one}]}
  - {wait: 9m}
  - {observe: null, change: {b: 3}}
  - {observe: one, change: {b: 1}}
  - {wait: 9m, expect: {fights: [b]}}
