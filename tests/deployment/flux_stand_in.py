#!/usr/bin/env python3
"""Stands in for the `flux` command and Flux's controllers, as far as docs/gitops.md uses them.

`install` makes the two kinds. `reconcile` reads the Kustomization from the cluster, and gives its ignore rules to
`flux-apply`, which is tests/tools/flux. Nothing is cloned: GIT has the shape of the example's Deployment.
"""

import json
import sys
import tempfile

from harness.processes import run

KINDS = {"GitRepository": ("gitrepositories", "source"), "Kustomization": ("kustomizations", "kustomize")}
GIT = """---
apiVersion: apps/v1
kind: Deployment
metadata: {name: guestbook-ui, namespace: %s}
spec:
  replicas: 1
  selector: {matchLabels: {app: guestbook-ui}}
  template:
    metadata: {labels: {app: guestbook-ui}}
    spec: {containers: [{name: guestbook-ui, image: guestbook}]}
"""


def install() -> None:
    run(["kubectl", "create", "namespace", "flux-system"])
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    for kind, (plural, controller) in KINDS.items():
        group = f"{controller}.toolkit.fluxcd.io"
        definition = {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural}.{group}"},
            "spec": {
                "group": group,
                "scope": "Namespaced",
                "names": {"kind": kind, "plural": plural},
                "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
            },
        }
        run(["kubectl", "create", "--filename=-"], input=json.dumps(definition))
    run(["kubectl", "wait", "--for=condition=Established", "crd", "--all"])


def reconcile(name: str) -> None:
    spec = json.loads(run(["kubectl", "get", "kustomization", name, "-n", "flux-system", "-o", "json"]))["spec"]
    run(["kubectl", "get", spec["sourceRef"]["kind"], spec["sourceRef"]["name"], "-n", "flux-system"])
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump({"spec": {"ignore": spec.get("ignore", [])}}, file)
        file.flush()
        print(run(["flux-apply", "-name", name, "-spec", file.name], input=GIT % spec["targetNamespace"]), end="")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["install"]:
            install()
        case ["reconcile", "kustomization", name] | ["reconcile", "kustomization", name, "--with-source"]:
            reconcile(name)
        case arguments:
            sys.exit(f"nothing stands in for: flux {' '.join(arguments)}")
