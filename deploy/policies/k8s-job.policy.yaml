kind: batch.Job
extends: builtin/kubernetes.Workload
targetVersion: v1
fields:
  spec.podFailurePolicy.rules[*].onPodConditions[*].status: {missingMeans: "True"}
  spec.backoffLimit: &filled {filledIn: true}
  spec.completionMode: *filled
  spec.completions: *filled
  spec.manualSelector: *filled
  spec.parallelism: *filled
  spec.podReplacementPolicy: *filled
  spec.selector: *filled
  spec.suspend: *filled
  spec.template.metadata.labels.controller-uid: *filled
  spec.template.metadata.labels.job-name: *filled
  spec.template.metadata.labels["batch.kubernetes.io/controller-uid"]: *filled
  spec.template.metadata.labels["batch.kubernetes.io/job-name"]: *filled
rules:
  - name: selected
    path: spec.template.metadata.labels.*
    when: >-
      key in live.?spec.?selector.?matchLabels.orValue({})
      || live.?spec.?selector.?matchExpressions.orValue([]).exists(term, term.key == key)
    mode: immutable
    onDrop: remove
    because: the selector names this label, and Kubernetes refuses to change the selector
  - name: not-yet-scheduled
    path:
      - spec.template.metadata.annotations
      - spec.template.metadata.labels
      - spec.template.spec.affinity.nodeAffinity
      - spec.template.spec.nodeSelector
      - spec.template.spec.schedulingGates
      - spec.template.spec.tolerations
    when: live.?spec.?suspend.orValue(false) && !live.?status.?startTime.hasValue()
    because: a suspended Job that has never run can still be placed elsewhere
  - name: elastic
    path: spec.completions
    when: >-
      live.?spec.?completionMode.orValue("") == "Indexed"
      && desired.?spec.?completions.orValue(-1) == desired.?spec.?parallelism.orValue(-2)
    because: an indexed Job can be resized while its completions equal its parallelism
  # Leaving out the default changes nothing, so it needs no replacement.
  - name: immutable-default
    path: spec.completionMode
    when: liveValue == "NonIndexed"
    mode: immutable
    because: Kubernetes refuses to change it
  - name: immutable
    path:
      - spec.backoffLimitPerIndex
      - spec.completionMode
      - spec.completions
      - spec.managedBy
      - spec.podFailurePolicy
      - spec.selector
      - spec.successPolicy
      - spec.template
    mode: immutable
    onDrop: remove
    because: Kubernetes refuses to change it
