scenario: a node group keeps its size through a new maximum, moves with its minimum, and takes a new size
source: terraform-aws-modules/terraform-aws-eks issues 748, 835 and 1879
policy: {kind: terraform.aws_eks_node_group, extends: builtin/terraform.aws_eks_node_group}
steps:
  - propose: terraform
    desired: {scaling_config: [{desired_size: 2, min_size: 1, max_size: 10}]}
    expect: {outcome: CREATE}
  - outside: {"scaling_config[0].desired_size": 7}
  - propose: terraform
    change: {"scaling_config[0].max_size": 30}
    expect:
      reasons: {"scaling_config[0].desired_size": DRIFT_KEPT}
      target: {scaling_config: [{desired_size: 7, min_size: 1, max_size: 30}]}
  - propose: terraform
    change: {"scaling_config[0].min_size": 9}
    expect: {target: {scaling_config: [{desired_size: 9, min_size: 9, max_size: 30}]}}
  - propose: terraform
    change: {"scaling_config[0].desired_size": 12}
    expect: {target: {"scaling_config[0].desired_size": 12}}
---
scenario: an Auto Scaling group keeps its capacity, and shrinks to a lower maximum
policy: {kind: terraform.aws_autoscaling_group, extends: builtin/terraform.aws_autoscaling_group}
steps:
  - {propose: terraform, desired: {desired_capacity: 2, min_size: 1, max_size: 10}}
  - outside: {desired_capacity: 7}
  - {propose: terraform, expect: {reasons: {desired_capacity: DRIFT_KEPT}}}
  - {propose: terraform, change: {max_size: 5}, expect: {target: {desired_capacity: 5, max_size: 5}}}
---
scenario: an ECS service keeps its count through a new task definition
policy: {kind: terraform.aws_ecs_service, extends: builtin/terraform.aws_ecs_service}
steps:
  - {propose: terraform, desired: {desired_count: 2, task_definition: "web:1"}}
  - outside: {desired_count: 7}
  - {propose: terraform, change: {task_definition: "web:2"}, expect: {patch: {task_definition: "web:2"}}}
  - {propose: terraform, change: {desired_count: 0}, expect: {patch: {desired_count: 0}}}
---
scenario: a table and its index keep their capacity until the table is billed by request
policy: {kind: terraform.aws_dynamodb_table, extends: builtin/terraform.aws_dynamodb_table}
steps:
  - propose: terraform
    desired: {read_capacity: 5, global_secondary_index: [{name: by-day, write_capacity: 5}]}
  - outside: {read_capacity: 50, "global_secondary_index[0].write_capacity": 40}
  - propose: terraform
    expect:
      patch: null
      reasons: {read_capacity: DRIFT_KEPT, 'global_secondary_index[name="by-day"].write_capacity': DRIFT_KEPT}
  - outside: {billing_mode: PAY_PER_REQUEST, read_capacity: 0}
  - {propose: terraform, change: {billing_mode: PROVISIONED}, expect: {target: {read_capacity: 5}}}
---
scenario: a database keeps the storage and the version that RDS has given it
policy: {kind: terraform.aws_db_instance, extends: builtin/terraform.aws_db_instance}
steps:
  - {propose: terraform, desired: {allocated_storage: 20, max_allocated_storage: 200, engine_version: "16.4"}}
  - outside: {allocated_storage: 35, engine_version: "16.10"}
  - {propose: terraform, expect: {patch: null, reasons: {allocated_storage: SATISFIED, engine_version: SATISFIED}}}
  - propose: terraform
    change: {allocated_storage: 50, engine_version: "17.2"}
    expect: {patch: {allocated_storage: 50, engine_version: "17.2"}}
---
scenario: a database that neither grows nor upgrades by itself gets what is configured
policy: {kind: terraform.aws_db_instance, extends: builtin/terraform.aws_db_instance}
steps:
  - {propose: terraform, desired: {allocated_storage: 20, auto_minor_version_upgrade: false, engine_version: "16.4"}}
  - outside: {allocated_storage: 35, engine_version: "16.10"}
  - {propose: terraform, expect: {patch: {allocated_storage: 20, engine_version: "16.4"}}}
---
scenario: an Aurora cluster keeps its upgrade
policy: {kind: terraform.aws_rds_cluster, extends: builtin/terraform.aws_rds_cluster}
steps:
  - {propose: terraform, desired: {engine_version: 8.0.mysql_aurora.3.08.2}}
  - outside: {engine_version: 8.0.mysql_aurora.3.10.0}
  - {propose: terraform, expect: {patch: null, reasons: {engine_version: SATISFIED}}}
  - propose: terraform
    change: {engine_version: 8.0.mysql_aurora.3.11.1}
    expect: {patch: {engine_version: 8.0.mysql_aurora.3.11.1}}
