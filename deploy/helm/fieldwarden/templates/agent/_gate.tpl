{{- define "fieldwarden.gate.fullname" -}}
{{ include "fieldwarden.fullname" . }}-gate
{{- end -}}

{{/* The name for which the API server verifies the certificate. */}}
{{- define "fieldwarden.gate.host" -}}
{{ include "fieldwarden.gate.fullname" . }}.{{ .Release.Namespace }}.svc
{{- end -}}

{{/* Two names, because Helm would refuse to take over a Secret that cert-manager has left. */}}
{{- define "fieldwarden.gate.secretName" -}}
{{ include "fieldwarden.gate.fullname" . }}-{{ empty .Values.gate.certManagerIssuer.name | ternary "tls" "issued" }}
{{- end -}}

{{/*
The data of the chart's own Secret: what the cluster has, or else a new certificate whose authority's key is thrown away.
It is remembered in the values, so that the Secret and the webhook get the same one.
*/}}
{{- define "fieldwarden.gate.certificate" -}}
{{- if not .Values.gate._certificate -}}
{{- $secret := lookup "v1" "Secret" .Release.Namespace (include "fieldwarden.gate.secretName" .) -}}
{{- $data := pick ($secret.data | default dict) "ca.crt" "tls.crt" "tls.key" -}}
{{- if ne (len $data) 3 -}}
{{- $ca := genCA "fieldwarden-gate-ca" 3650 -}}
{{- $own := genSignedCert "fieldwarden-gate" nil (list (include "fieldwarden.gate.host" .)) 3650 $ca -}}
{{- $data = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $own.Cert) "tls.key" (b64enc $own.Key) -}}
{{- end -}}
{{- $_ := set .Values.gate "_certificate" $data -}}
{{- end -}}
{{- toYaml .Values.gate._certificate -}}
{{- end -}}

{{/*
The agent's default kinds, and Secrets, each in the version that its shipped or drafted policy describes.
Webhook configurations are missing because the API server shows them to no webhook.
*/}}
{{- define "fieldwarden.gate.builtinKinds" -}}
- {group: "", version: v1, resource: configmaps, kind: ConfigMap}
- {group: "", version: v1, resource: secrets, kind: Secret, onlyIfNamed: true}
- {group: "", version: v1, resource: services, kind: Service}
- {group: apps, version: v1, resource: daemonsets, kind: DaemonSet}
- {group: apps, version: v1, resource: deployments, kind: Deployment, scales: true}
- {group: apps, version: v1, resource: statefulsets, kind: StatefulSet, scales: true}
- {group: autoscaling, version: v2, resource: horizontalpodautoscalers, kind: HorizontalPodAutoscaler}
- {group: batch, version: v1, resource: cronjobs, kind: CronJob}
- {group: batch, version: v1, resource: jobs, kind: Job}
- {group: networking.k8s.io, version: v1, resource: ingresses, kind: Ingress}
- {group: rbac.authorization.k8s.io, version: v1, resource: clusterrolebindings, kind: ClusterRoleBinding, clusterWide: true}
- {group: rbac.authorization.k8s.io, version: v1, resource: clusterroles, kind: ClusterRole, clusterWide: true}
- {group: rbac.authorization.k8s.io, version: v1, resource: rolebindings, kind: RoleBinding}
- {group: rbac.authorization.k8s.io, version: v1, resource: roles, kind: Role}
{{- end -}}

{{/* What the webhook is registered for, by RESOURCE.GROUP, so that each has one version. */}}
{{- define "fieldwarden.gate.resources" -}}
{{- $agent := .Values.agent -}}
{{- $named := join "," $agent.kinds | lower | splitList "," -}}
{{- $hasDefaults := or (not $agent.kinds) (has "default" $agent.kinds) -}}
{{- $resources := dict -}}
{{- range include "fieldwarden.gate.builtinKinds" . | fromYamlArray -}}
{{- $key := print .resource "." .group -}}
{{- $isWatched := and $hasDefaults (not .onlyIfNamed) -}}
{{- /* The spellings that --kinds takes. */ -}}
{{- range list (print (.group | default "core") "." .kind) .kind .resource $key -}}
{{- $isWatched = or $isWatched (has (lower .) $named) -}}
{{- end -}}
{{- if and $isWatched (not (and .clusterWide $agent.namespaces)) }}{{ $_ := set $resources $key . }}{{ end -}}
{{- end -}}
{{- range .Values.gate.extraResources -}}
{{- /* A rule for a `scale` that does not exist matches nothing. */ -}}
{{- $_ := set $resources (print .resource "." .group) (merge (dict "scales" true) .) -}}
{{- end -}}
{{- toYaml $resources -}}
{{- end -}}

{{/* Refuses values with which the gate would be installed, but not see what was meant. */}}
{{- define "fieldwarden.gate.check" -}}
{{- $agent := .Values.agent -}}
{{- if not $agent.enabled -}}
{{- fail "the gate is part of the agent; set agent.enabled" -}}
{{- end -}}
{{- if not (include "fieldwarden.gate.resources" . | fromYaml) -}}
{{- fail "the gate would see no kind; list the resources of agent.kinds in gate.extraResources" -}}
{{- end -}}
{{- if and $agent.namespaces (not (without $agent.namespaces "kube-system" .Release.Namespace)) -}}
{{- fail "the gate leaves out kube-system and its own namespace; add another to agent.namespaces" -}}
{{- end -}}
{{- $groups := include "fieldwarden.agent.groups" . | fromJsonArray -}}
{{- $core := include "fieldwarden.agent.coreResources" . | fromJsonArray -}}
{{- $seen := list -}}
{{- range .Values.gate.extraResources -}}
{{- $name := print .resource "." .group | trimSuffix "." -}}
{{- if has $name $seen -}}
{{- fail (printf "gate.extraResources has %s twice; keep the version that its policy describes" $name) -}}
{{- end -}}
{{- $seen = append $seen $name -}}
{{- if not (or (has "*" $groups) (has .group $groups) (and (not .group) (has .resource $core))) -}}
{{- $value := empty .group | ternary "coreResources" "apiGroups" -}}
{{- fail (printf "gate.extraResources has %s, which the agent may not read; add `%s` to agent.read.%s" $name (.group | default .resource) $value) -}}
{{- end -}}
{{- end -}}
{{- end -}}
