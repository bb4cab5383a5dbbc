# A workload whose selector cannot change, and must go on matching its template.
kind: kubernetes.Selecting
extends: builtin/kubernetes.Workload
rules:
  - name: selected
    path: spec.template.metadata.labels.*
    when: >-
      desiredValue != liveValue && (
        key in live.?spec.?selector.?matchLabels.orValue({})
        || live.?spec.?selector.?matchExpressions.orValue([]).exists(term, term.key == key && (
          term.operator == "In" ? !(desiredValue in term.values)
          : term.operator == "NotIn" ? desiredValue in term.values
          : term.operator == "Exists" ? desiredValue == null
          : desiredValue != null)))
    mode: immutable
    onDrop: remove
    because: the selector names this label, and Kubernetes refuses to change the selector
