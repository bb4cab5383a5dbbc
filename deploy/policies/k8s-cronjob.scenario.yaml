scenario: a new image leaves an injected container, and a dropped service account goes under both its names
policy: k8s-cronjob.policy.yaml
steps:
  - propose: ci
    desired:
      spec: {jobTemplate: {spec: {template: {spec: {serviceAccountName: a, containers: [{name: report, image: "r:1"}]}}}}}
    stored:
      spec.jobTemplate.spec.template.spec.serviceAccount: a
      spec.jobTemplate.spec.template.spec.containers: [{name: report, image: "r:1"}, {name: proxy, image: "p:1"}]
  - propose: ci
    desired: {spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: report, image: "r:2"}]}}}}}}
    expect:
      target:
        spec.jobTemplate.spec.template.spec: {containers: [{name: report, image: "r:2"}, {name: proxy, image: "p:1"}]}
