kind: terraform.aws_db_instance
extends: builtin/terraform.Resource
fields:
  engine_version: {compare: version, hidden: false}
rules:
  - name: grown
    path: allocated_storage
    when: next.?max_allocated_storage.orValue(0) > 0
    mode: atLeast
    because: RDS grows the storage by itself, and cannot shrink it
  - name: upgraded
    path: engine_version
    when: '[live, next].exists(instance, instance.?auto_minor_version_upgrade.orValue(true))'
    mode: atLeast
    because: RDS upgrades the engine by itself, and cannot downgrade it
