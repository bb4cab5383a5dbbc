# The bounds are in another resource, aws_appautoscaling_target.
kind: terraform.aws_ecs_service
extends: builtin/terraform.Resource
rules:
  - name: autoscaled
    path: desired_count
    mode: onChange
    because: an autoscaler sizes this service
