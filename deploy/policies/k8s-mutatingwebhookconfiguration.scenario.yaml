scenario: an injected bundle and the server's defaults stay
policy: k8s-mutatingwebhookconfiguration.policy.yaml
target: {webhooks: [{name: a, clientConfig: {caBundle: Y2E=}, namespaceSelector: {}, timeoutSeconds: 10, rules: [{resources: [pods], scope: "*"}]}]}
steps:
  - propose: deploy
    desired: {webhooks: [{name: a, clientConfig: {caBundle: Cg==}, rules: [{resources: [pods]}]}]}
    expect: {outcome: NO_CHANGE}
