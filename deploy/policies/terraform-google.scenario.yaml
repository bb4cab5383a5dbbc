scenario: a node pool keeps its count only while it autoscales
policy: {kind: terraform.google_container_node_pool, extends: builtin/terraform.google_container_node_pool}
steps:
  - {propose: terraform, desired: {node_count: 2, autoscaling: [{min_node_count: 1, max_node_count: 10}]}}
  - outside: {node_count: 7}
  - {propose: terraform, expect: {patch: null, reasons: {node_count: DRIFT_KEPT}}}
  - {propose: terraform, change: {"autoscaling[0].min_node_count": 8}, expect: {target: {node_count: 8}}}
  - {propose: terraform, change: {autoscaling: null}, expect: {target: {node_count: 2}}}
---
scenario: limits in total do not move the count of a zone
policy: {kind: terraform.google_container_node_pool, extends: builtin/terraform.google_container_node_pool}
steps:
  - propose: terraform
    desired: {node_count: 2, autoscaling: [{max_node_count: 0, total_min_node_count: 3, total_max_node_count: 30}]}
  - outside: {node_count: 4}
  - {propose: terraform, change: {"autoscaling[0].total_min_node_count": 9}, expect: {target: {node_count: 4}}}
---
scenario: a resize does not replace a node pool, and its upgrade stays
policy: {kind: terraform.google_container_node_pool, extends: builtin/terraform.google_container_node_pool}
steps:
  - {propose: terraform, desired: {initial_node_count: 1, version: 1.33.1-gke.100, management: [{auto_upgrade: true}]}}
  - outside: {initial_node_count: 4, version: 1.33.5-gke.200}
  - {propose: terraform, expect: {patch: null, reasons: {initial_node_count: DRIFT_KEPT, version: DRIFT_KEPT}}}
  - propose: terraform
    change: {"management[0].auto_upgrade": false}
    expect: {target: {initial_node_count: 4, version: 1.33.1-gke.100}}
---
scenario: a drained backend stays drained, whether its group is a path or a URL
policy: {kind: terraform.google_compute_backend_service, extends: builtin/terraform.google_compute_backend_service}
steps:
  - propose: terraform
    desired: {timeout_sec: 30, backend: [{group: projects/p/zones/z/instanceGroups/web, capacity_scaler: 1}]}
  - outside:
      backend: [{group: "https://www.googleapis.com/compute/v1/projects/p/zones/z/instanceGroups/web", capacity_scaler: 0}]
  - {propose: terraform, change: {timeout_sec: 60}, expect: {patch: {timeout_sec: 60}}}
---
scenario: so does a regional one
policy: {kind: terraform.google_compute_region_backend_service, extends: builtin/terraform.google_compute_region_backend_service}
steps:
  - {propose: terraform, desired: {backend: [{group: web, capacity_scaler: 1}]}}
  - outside: {"backend[0].capacity_scaler": 0}
  - {propose: terraform, expect: {patch: null}}
