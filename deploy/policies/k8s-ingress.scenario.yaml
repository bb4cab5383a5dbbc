scenario: a port by name replaces one by number, and the load balancer's address stays
policy: k8s-ingress.policy.yaml
target: {spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}, status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}
steps:
  - propose: deploy
    desired: {spec: {tls: [], defaultBackend: {service: {name: web, port: {name: http}}}}, status: {loadBalancer: {}}}
    expect: {target: {spec: {defaultBackend: {service: {name: web, port: {name: http}}}}, "status.loadBalancer.ingress[0].ip": 192.0.2.1}}
