kind: terraform.aws_eks_node_group
extends: builtin/terraform.Resource
fields:
  scaling_config: {list: positional}
  scaling_config[*].desired_size: {range: {min: item.?min_size, max: item.?max_size}}
rules:
  - name: autoscaled
    path: scaling_config[*].desired_size
    mode: onChange
    because: an autoscaler sizes this group
