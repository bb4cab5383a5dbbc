# Whether it upgrades by itself shows only on its instances.
kind: terraform.aws_rds_cluster
extends: builtin/terraform.Resource
fields:
  engine_version: {compare: version, hidden: false}
rules:
  - name: upgraded
    path: engine_version
    mode: atLeast
    because: RDS upgrades the engine by itself, and cannot downgrade it
