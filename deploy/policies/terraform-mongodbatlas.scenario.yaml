scenario: a cluster keeps the tiers and the disk that Atlas has picked, while Atlas picks them
policy: {kind: terraform.mongodbatlas_advanced_cluster, extends: builtin/terraform.mongodbatlas_advanced_cluster}
steps:
  - propose: terraform
    desired:
      replication_specs:
        - region_configs:
            - electable_specs: {instance_size: M10, disk_size_gb: 20}
              analytics_specs: {instance_size: M10}
              auto_scaling:
                {disk_gb_enabled: true, compute_enabled: true, compute_min_instance_size: M10, compute_max_instance_size: M60}
              analytics_auto_scaling: {compute_enabled: true, compute_max_instance_size: M40}
  - outside:
      "replication_specs[0].region_configs[0].electable_specs": {instance_size: M30, disk_size_gb: 80}
      "replication_specs[0].region_configs[0].analytics_specs.instance_size": M20
  - {propose: terraform, expect: {patch: null}}
  - propose: terraform
    change: {"replication_specs[0].region_configs[0].auto_scaling.compute_min_instance_size": M40}
    expect: {target: {"replication_specs[0].region_configs[0].electable_specs": {instance_size: M40, disk_size_gb: 80}}}
  - propose: terraform
    change: {"replication_specs[0].region_configs[0].auto_scaling": {disk_gb_enabled: true, compute_enabled: false}}
    expect:
      target:
        "replication_specs[0].region_configs[0].electable_specs": {instance_size: M10, disk_size_gb: 80}
        "replication_specs[0].region_configs[0].analytics_specs.instance_size": M20
