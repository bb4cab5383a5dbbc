scenario: a fight names the latest writer in the managed fields
policy:
  kind: apps.Deployment
  attribution: managedFields
  fight: {after: 2, within: 10m}
  fields:
    spec.containers: {keys: [name]}
steps:
  - propose: argocd
    desired: {metadata: {name: web}, spec: {containers: [{name: web, image: "web:1"}]}}
  - outside:
      spec.containers[name="web"].image: "web:2"
      metadata.managedFields:
        - manager: image-updater
          operation: Update
          time: "2030-01-07T12:00:00Z"
          fieldsType: FieldsV1
          fieldsV1: {"f:spec": {"f:containers": {'k:{"name":"web"}': {"f:image": {}}}}}
        - manager: kubectl-edit
          operation: Update
          time: "2030-01-07T09:00:00Z"
          fieldsType: FieldsV1
          fieldsV1: {"f:spec": {"f:containers": {'k:{"name":"web"}': {"f:image": {}}}}}
  - propose: argocd
    expect: {outcome: UPDATE, warnings: []}
  - outside: {'spec.containers[name="web"].image': "web:2"}
  - propose: argocd
    expect: {outcome: UPDATE, warnings: [FIGHT], says: [image-updater]}
---
scenario: a writer that calls the broker is known to rules and named in a fight
policy:
  kind: apps.Deployment
  fight: {after: 2, within: 10m}
  rules:
    - {path: spec.replicas, when: writer == "on-call", mode: onChange}
steps:
  - propose: argocd
    desired: {spec: {replicas: 2}}
  - {propose: scale-job, edit: true, force: true, desired: {spec: {replicas: 6}}}
  - propose: argocd
  - {propose: scale-job, edit: true, force: true, desired: {spec: {replicas: 6}}}
  - propose: argocd
    expect: {patch: {spec: {replicas: 2}}, warnings: [FIGHT], says: [scale-job]}
  - {propose: on-call, edit: true, force: true, desired: {spec: {replicas: 20}}}
  - propose: argocd
    expect: {outcome: NO_CHANGE, reasons: {spec.replicas: DRIFT_KEPT}, target: {spec.replicas: 20}}
---
scenario: the latest managedFields entry names the writer
policy:
  kind: k
  attribution: managedFields
  rules: [{path: spec.replicas, when: 'writer == "hpa"', mode: onChange}]
steps:
  - {propose: a, desired: {spec: {replicas: 2}}}
  - outside:
      spec.replicas: 7
      metadata.managedFields:
        - {manager: hpa, operation: Update, time: "2030-01-07T12:00:09Z", fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:replicas": {}}}}
        - {manager: kubectl, operation: Update, time: "2030-01-07T12:00:05Z", fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:replicas": {}}}}
  - wait: 1m
  - {propose: a, expect: {reasons: {spec.replicas: DRIFT_KEPT}}}
  - {propose: a, expect: {reasons: {spec.replicas: DRIFT_KEPT}}}
  - outside: {spec.replicas: 1, 'metadata.managedFields[1].time': "2030-01-07T12:01:00Z"}
  - {propose: a, expect: {reasons: {spec.replicas: DRIFT_REVERTED}}}
