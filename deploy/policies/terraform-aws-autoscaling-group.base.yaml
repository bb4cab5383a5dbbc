kind: terraform.aws_autoscaling_group
extends: builtin/terraform.Resource
fields:
  desired_capacity: {range: {min: next.?min_size, max: next.?max_size}}
rules:
  - name: autoscaled
    path: desired_capacity
    mode: onChange
    because: an autoscaler sizes this group
