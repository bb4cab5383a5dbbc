# Before version 4 of the provider, the switch was called enable_auto_scaling.
kind: terraform.azurerm_kubernetes_cluster_node_pool
extends: builtin/terraform.Resource
fields:
  node_count:
    range:
      when: &autoscales next.?auto_scaling_enabled.or(next.?enable_auto_scaling).orValue(false)
      min: next.?min_count
      max: next.?max_count
rules:
  - name: autoscaled
    path: node_count
    when: *autoscales
    mode: onChange
    because: an autoscaler sizes this pool
