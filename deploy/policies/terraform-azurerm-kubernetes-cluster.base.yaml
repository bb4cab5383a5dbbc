# Before version 4 of the provider, the switch was called enable_auto_scaling.
kind: terraform.azurerm_kubernetes_cluster
extends: builtin/terraform.Resource
fields:
  default_node_pool: {list: positional}
  default_node_pool[*].node_count:
    range:
      when: &autoscales item.?auto_scaling_enabled.or(item.?enable_auto_scaling).orValue(false)
      min: item.?min_count
      max: item.?max_count
rules:
  - name: autoscaled
    path: default_node_pool[*].node_count
    when: *autoscales
    mode: onChange
    because: an autoscaler sizes this pool
