# What mutating and validating webhook configurations share.
kind: kubernetes.Webhooks
extends: builtin/kubernetes.Metadata
fields:
  webhooks: {keys: [name]}
  webhooks[*].admissionReviewVersions: {required: true}
  webhooks[*].sideEffects: {required: true}
  webhooks[*].matchConditions: {keys: [name]}
  webhooks[*].namespaceSelector: &selector {atomic: true, missingMeans: {}}
  webhooks[*].objectSelector: *selector
  webhooks[*].rules[*].scope: {missingMeans: "*"}
  webhooks[*].clientConfig.caBundle: &filled {filledIn: true}
  webhooks[*].clientConfig.service.port: *filled
  webhooks[*].failurePolicy: *filled
  webhooks[*].matchPolicy: *filled
  webhooks[*].reinvocationPolicy: *filled
  webhooks[*].timeoutSeconds: *filled
rules:
  # `Cg==` is a line break, which older manifests use as a placeholder.
  - name: left-to-the-server
    path: webhooks[*].clientConfig.caBundle
    when: desiredValue in ["", "Cg=="]
    mode: never
    because: an empty bundle is left for an injector to fill in
