# Any Terraform resource. A sensitive variable reaches a provider as a plain string, so every string is hidden.
kind: terraform.Resource
fields:
  "*": {hidden: strings}
