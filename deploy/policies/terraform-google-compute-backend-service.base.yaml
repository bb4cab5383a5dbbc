kind: terraform.google_compute_backend_service
extends: builtin/terraform.Resource
fields:
  backend: {keys: [group]}
  # The configuration may have a path where the API answers with a URL.
  backend[*].group:
    hidden: false
    compare: {normalize: 'value.contains("projects/") ? value.substring(value.indexOf("projects/")) : value'}
rules:
  - name: tuned
    path: backend[*].capacity_scaler
    mode: onChange
    because: capacity is tuned, or the backend is drained, outside Terraform
