# The bounds are in another resource, aws_appautoscaling_target.
kind: terraform.aws_dynamodb_table
extends: builtin/terraform.Resource
fields:
  global_secondary_index: {keys: [name]}
  global_secondary_index[*].name: {hidden: false}
rules:
  - name: autoscaled
    path:
      - read_capacity
      - write_capacity
      - global_secondary_index[*].read_capacity
      - global_secondary_index[*].write_capacity
    # A table that is billed by request has no capacity to keep, nor has one that was until now.
    when: '[live, next].all(table, table.?billing_mode.orValue("PROVISIONED") == "PROVISIONED")'
    mode: onChange
    because: an autoscaler sets this capacity
