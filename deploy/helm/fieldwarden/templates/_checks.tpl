{{/* Refuses values that are each valid, but unsafe or meaningless together. */}}
{{- define "fieldwarden.check" -}}
{{- $tls := .Values.tls -}}
{{- $access := .Values.access -}}
{{- $hasLists := or $access.tokens $access.issuers $access.grants -}}
{{- if not (or .Values.broker.enabled .Values.agent.enabled) -}}
{{- fail "there is nothing to install; set broker.enabled or agent.enabled" -}}
{{- end -}}
{{- if and (not $tls.enabled) (not .Values.insecure) -}}
{{- fail "without TLS, tokens and documents cross the network in the clear; keep tls.enabled, or set insecure=true" -}}
{{- end -}}
{{- if and (not $access.enabled) (not .Values.insecure) -}}
{{- fail "without access control, whoever connects may do everything; keep access.enabled, or set insecure=true" -}}
{{- end -}}
{{- if and (not $access.enabled) (or $hasLists $access.secretName) -}}
{{- fail "access.enabled is false, so the rest of access would be ignored; remove one or the other" -}}
{{- end -}}
{{- if and $hasLists $access.secretName -}}
{{- fail "access.secretName replaces access.tokens, access.issuers and access.grants; remove one or the other" -}}
{{- end -}}
{{- if and $tls.clientCa.secretName (not (and $tls.enabled $access.enabled)) -}}
{{- fail "tls.clientCa needs tls.enabled and access.enabled" -}}
{{- end -}}
{{- if not (or .Values.serviceAccount.create .Values.serviceAccount.name) -}}
{{- fail "serviceAccount.create is false, so give an existing one in serviceAccount.name" -}}
{{- end -}}
{{- end -}}
