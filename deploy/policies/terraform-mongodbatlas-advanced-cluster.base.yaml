# Version 2 of the provider, in which the specs are objects and no longer lists of one block.
kind: terraform.mongodbatlas_advanced_cluster
extends: builtin/terraform.Resource
fields:
  replication_specs: {list: positional}
  replication_specs[*].region_configs: {list: positional}
  "**.instance_size":
    hidden: false
    compare:
      order:
        [M0, M2, M5, FLEX, M10, M20, M30, R40, M40, M40_NVME, R50, M50, M50_NVME, R60, M60, M60_NVME, R80, M80, M80_NVME,
         M90, M100, M140, R200, M200, M200_NVME, M250, R300, M300, M300_NVME, R400, M400, M400_NVME, R600, M600_NVME, R700]
  "**.compute_min_instance_size": {hidden: false}
  "**.compute_max_instance_size": {hidden: false}
  "**.electable_specs.instance_size": &base-tier
    range:
      when: &base-scales item.?auto_scaling.?compute_enabled.orValue(false)
      min: item.?auto_scaling.?compute_min_instance_size
      max: item.?auto_scaling.?compute_max_instance_size
  "**.read_only_specs.instance_size": *base-tier
  "**.analytics_specs.instance_size":
    range:
      when: &analytics-scale item.?analytics_auto_scaling.?compute_enabled.orValue(false)
      min: item.?analytics_auto_scaling.?compute_min_instance_size
      max: item.?analytics_auto_scaling.?compute_max_instance_size
rules:
  - name: autoscaled-tier
    path: ["**.electable_specs.instance_size", "**.read_only_specs.instance_size"]
    when: *base-scales
    mode: onChange
    because: Atlas picks the tier
  - name: autoscaled-analytics-tier
    path: "**.analytics_specs.instance_size"
    when: *analytics-scale
    mode: onChange
    because: Atlas picks the tier
  - name: autoscaled-disk
    path: replication_specs[*].region_configs[*].*.disk_size_gb
    when: >-
      item.?auto_scaling.?disk_gb_enabled.orValue(false) || item.?analytics_auto_scaling.?disk_gb_enabled.orValue(false)
    mode: atLeast
    because: Atlas grows the disk by itself
