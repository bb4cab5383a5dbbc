scenario: a node pool keeps its count only while it autoscales
policy: {kind: terraform.azurerm_kubernetes_cluster_node_pool, extends: builtin/terraform.azurerm_kubernetes_cluster_node_pool}
steps:
  - {propose: terraform, desired: {auto_scaling_enabled: true, node_count: 2, min_count: 1, max_count: 10}}
  - outside: {node_count: 7}
  - {propose: terraform, expect: {patch: null, reasons: {node_count: DRIFT_KEPT}}}
  - {propose: terraform, change: {min_count: 8}, expect: {target: {node_count: 8}}}
  - {propose: terraform, desired: {auto_scaling_enabled: false, node_count: 2}, expect: {target: {node_count: 2}}}
---
scenario: so does a cluster's default pool, also with the switch of version 3 of the provider
policy: {kind: terraform.azurerm_kubernetes_cluster, extends: builtin/terraform.azurerm_kubernetes_cluster}
steps:
  - propose: terraform
    desired: {default_node_pool: [{enable_auto_scaling: true, node_count: 2, min_count: 1, max_count: 10}]}
  - outside: {"default_node_pool[0].node_count": 7}
  - {propose: terraform, expect: {patch: null}}
  - propose: terraform
    change: {"default_node_pool[0].max_count": 5}
    expect: {target: {"default_node_pool[0].node_count": 5}}
