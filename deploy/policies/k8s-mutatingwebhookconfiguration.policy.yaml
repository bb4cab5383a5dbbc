kind: admissionregistration.k8s.io.MutatingWebhookConfiguration
extends: builtin/kubernetes.Webhooks
targetVersion: v1
