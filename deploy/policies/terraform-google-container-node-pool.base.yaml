kind: terraform.google_container_node_pool
extends: builtin/terraform.Resource
fields:
  autoscaling: {list: positional}
  management: {list: positional}
  version: {compare: version, hidden: false}
  # It counts the nodes of one zone, so limits in total are no bounds for it. The provider has 0 for an unused limit.
  node_count:
    range:
      when: next.?autoscaling[?0].?max_node_count.orValue(0) > 0
      min: next.?autoscaling[?0].?min_node_count
      max: next.?autoscaling[?0].?max_node_count
rules:
  - name: autoscaled
    path: node_count
    when: size(next.?autoscaling.orValue([])) > 0
    mode: onChange
    because: an autoscaler sizes this pool
  - name: resized
    path: initial_node_count
    mode: onChange
    because: a resize by hand changes it, and setting it back would replace the pool
  - name: upgraded
    path: version
    when: next.?management[?0].?auto_upgrade.orValue(true)
    mode: onChange
    because: GKE upgrades the nodes by itself
