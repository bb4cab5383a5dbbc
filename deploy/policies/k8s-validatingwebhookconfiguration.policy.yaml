kind: admissionregistration.k8s.io.ValidatingWebhookConfiguration
extends: builtin/kubernetes.Webhooks
targetVersion: v1
