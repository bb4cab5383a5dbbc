# A custom resource, of whose content nothing is known.
kind: kubernetes.Object
extends: builtin/kubernetes.Metadata
fields:
  "*": {hidden: credentials}
  "**.args": &hidden {hidden: values}
  "**.command": *hidden
  "**.env.*": *hidden
  "**.env[*].value": *hidden
  "**.httpHeaders[*].value": *hidden
