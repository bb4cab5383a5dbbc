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
rules:
  - name: requests
    path: operation
    fight: ignore
    because: Argo CD removes it from an Application when the sync is done
