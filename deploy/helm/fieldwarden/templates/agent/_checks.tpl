{{/* Refuses values with which the agent would run, but record nothing or not what was meant. */}}
{{- define "fieldwarden.agent.check" -}}
{{- $agent := .Values.agent -}}
{{- $hasBroker := .Values.broker.enabled -}}
{{- if and $hasBroker $agent.server -}}
{{- fail "agent.server is for a remote broker; remove it, or set broker.enabled=false" -}}
{{- end -}}
{{- if not (or $hasBroker $agent.server) -}}
{{- fail "broker.enabled is false, so give the URL of a broker in agent.server" -}}
{{- end -}}
{{- if and (hasPrefix "http://" $agent.server) (not .Values.insecure) -}}
{{- fail "without TLS, tokens and documents cross the network in the clear; give agent.server https://, or set insecure=true" -}}
{{- end -}}
{{- if and $agent.ca.secretName (include "fieldwarden.agent.server" . | hasPrefix "http://") -}}
{{- fail "the agent's broker has no TLS, so agent.ca would be ignored; remove it" -}}
{{- end -}}
{{- if and $hasBroker .Values.access.enabled (not .Values.access.secretName) -}}
{{- $tokens := list -}}
{{- range .Values.access.tokens }}{{ $tokens = append $tokens .name }}{{ end -}}
{{- if and $agent.token.secretName (not (has "agent" $tokens)) -}}
{{- fail "the broker would not know agent.token; add its hash to access.tokens, under the name `agent`" -}}
{{- end -}}
{{- if not (or $agent.token.secretName (include "fieldwarden.agent.audience" .)) -}}
{{- fail "the broker would not know the agent; add an issuer named `cluster` to access.issuers, or set agent.token.secretName" -}}
{{- end -}}
{{- else if and $agent.draftPolicies .Values.access.enabled -}}
{{- fail "agent.draftPolicies adds a grant to an access file that this release does not write; remove it, and grant `policies` in that file" -}}
{{- end -}}
{{- $readsSecrets := or (has "*" $agent.read.apiGroups) (has "secrets" $agent.read.coreResources) -}}
{{- range $agent.kinds -}}
{{- if and (has (lower .) (list "core.secret" "secret" "secrets")) (not $readsSecrets) -}}
{{- fail "agent.kinds names Secrets, which the agent may not read; add `secrets` to agent.read.coreResources" -}}
{{- end -}}
{{- end -}}
{{- end -}}
