kind: demo.NodePool
inFlightFor: 1m
rules:
  - {name: autoscaled, path: nodeCount, mode: onChange, because: the autoscaler sizes the pool}
