kind: batch.CronJob
extends: builtin/kubernetes.Workload
targetVersion: v1
fields:
  spec.jobTemplate.spec.podFailurePolicy.rules[*].onPodConditions[*].status: {missingMeans: "True"}
  spec.concurrencyPolicy: &filled {filledIn: true}
  spec.failedJobsHistoryLimit: *filled
  spec.successfulJobsHistoryLimit: *filled
  spec.suspend: *filled
rules:
  - name: service-account-alias
    path: spec.jobTemplate.spec.template.spec.serviceAccount
    when: >-
      next.?spec.?jobTemplate.?spec.?template.?spec.?serviceAccountName.orValue("") == ""
      && desired.?spec.?jobTemplate.?spec.?template.?spec.?serviceAccount.orValue("") == ""
    mode: absent
    because: the server would restore a removed serviceAccountName from this old name for it
