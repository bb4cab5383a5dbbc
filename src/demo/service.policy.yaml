kind: demo.Service
fight: {after: 3, within: 1m}
overrides:
  timeout: {annotation: demo/timeout, type: duration, max: 1m, path: timeout}
  tier: {annotation: demo/tier, type: string, path: tier, when: 'name != "checkout"'}
rules:
  - {name: released-image, path: image, mode: enforce}
