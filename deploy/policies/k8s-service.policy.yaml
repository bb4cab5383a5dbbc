kind: core.Service
extends: builtin/kubernetes.Metadata
targetVersion: v1
fields:
  spec.ports: {keys: [port, protocol]}
  spec.ports[*].protocol: {missingMeans: TCP}
  spec.selector: {atomic: true, missingMeans: {}}
  # The server may add a second family after the declared one.
  spec.clusterIPs: &allocated {list: positional, filledIn: true}
  spec.ipFamilies: *allocated

  # Zeros that the server leaves out.
  spec.externalIPs: {missingMeans: []}
  spec.loadBalancerSourceRanges: {missingMeans: []}
  spec.externalName: &blank {missingMeans: ""}
  spec.externalTrafficPolicy: {missingMeans: "", filledIn: true}
  spec.loadBalancerIP: *blank
  spec.ports[*].name: *blank
  spec.publishNotReadyAddresses: {missingMeans: false}
  
  # What the server fills in or allocates.
  spec.allocateLoadBalancerNodePorts: &filled {filledIn: true}
  spec.clusterIP: *filled
  spec.healthCheckNodePort: *filled
  spec.internalTrafficPolicy: *filled
  spec.ipFamilyPolicy: *filled
  spec.ports[*].nodePort: *filled
  spec.ports[*].targetPort: *filled
  spec.sessionAffinity: *filled
  spec.sessionAffinityConfig: *filled
  spec.type: *filled
rules:
  - name: set-by-the-server
    path: status
    mode: never
    because: Kubernetes sets it
  - name: headless
    path: spec.clusterIP
    when: liveValue == "None" && next.?spec.?type.orValue("") != "ExternalName"
    mode: immutable
    onDrop: remove
    because: a headless Service cannot be given an address
  - name: left-to-the-server
    path: [spec.clusterIP, spec.healthCheckNodePort, "spec.ports[*].nodePort"]
    when: desiredValue in ["", 0]
    mode: never
    because: an empty value asks Kubernetes to allocate one
  - name: default-target-port
    path: spec.ports[*].targetPort
    when: desiredValue in ["", 0] && liveValue == item.port
    mode: never
    because: an empty targetPort means the port itself
  # Dropping one keeps it. The server clears it when the type has no use for it.
  - name: allocated
    path: [spec.clusterIP, "spec.clusterIPs[0]", "spec.ipFamilies[0]", spec.healthCheckNodePort]
    when: liveValue != null
    mode: immutable
    because: Kubernetes refuses to change it once it is allocated
  # The server would put a removed node port back.
  - name: node-port
    path: spec.ports[*].nodePort
    onDrop: keep
  - name: load-balancer-class
    path: spec.loadBalancerClass
    when: live.?spec.?type.orValue("") == "LoadBalancer" && next.?spec.?type.orValue("") == "LoadBalancer"
    mode: immutable
    onDrop: remove
    because: Kubernetes refuses to change it while the type is LoadBalancer
