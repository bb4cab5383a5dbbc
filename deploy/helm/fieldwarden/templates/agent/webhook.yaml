{{- if .Values.gate.enabled }}
{{- include "fieldwarden.gate.check" . }}
{{- $name := include "fieldwarden.gate.fullname" . }}
{{- $role := include "fieldwarden.agent.clusterName" . }}
{{- $isIssued := .Values.gate.certManagerIssuer.name }}
{{- range $isMutating := list true false }}
{{- with $ }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $isMutating | ternary "Mutating" "Validating" }}WebhookConfiguration
metadata:
  # The API server calls mutating webhooks in the order of these names, and the gate should see what the others add.
  # It has no namespace, and a release of the same name may be in another.
  name: zz-{{ $name }}.{{ .Release.Namespace }}
  labels:
    {{- include "fieldwarden.agent.labels" . | nindent 4 }}
  {{- if $isIssued }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}
  {{- end }}
webhooks:
  - name: {{ include "fieldwarden.gate.host" . }}
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: {{ $name }}
        namespace: {{ .Release.Namespace | quote }}
        port: 443
        path: {{ $isMutating | ternary "/admit" "/validate" }}
      {{- if not $isIssued }}
      caBundle: {{ get (include "fieldwarden.gate.certificate" . | fromYaml) "ca.crt" }}
      {{- end }}
    failurePolicy: {{ .Values.gate.failurePolicy }}
    matchPolicy: Equivalent
    sideEffects: NoneOnDryRun
    # The gate waits one second for each answer of the broker, and a deletion can take several.
    timeoutSeconds: 5
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: {{ list "kube-system" .Release.Namespace | uniq | toJson }}
        {{- with .Values.agent.namespaces }}
        - key: kubernetes.io/metadata.name
          operator: In
          values: {{ toJson . }}
        {{- end }}
    matchConditions:
      # Neither a freeze nor a gate that is down may stop Helm from repairing or removing this release.
      - name: not-the-agents-roles
        expression: >-
          request.resource.group != "rbac.authorization.k8s.io" || !has(request.name)
          || !(request.name in {{ list $role (print $role ":definitions") | toJson }})
      # It writes the default roles and Service as it starts, when it may not reach any webhook yet.
      - name: not-the-api-server
        expression: request.userInfo.username != "system:apiserver"
    rules:
      {{- range include "fieldwarden.gate.resources" . | fromYaml }}
      - apiGroups: [{{ quote .group }}]
        apiVersions: [{{ quote .version }}]
        resources: [{{ quote .resource }}]
        # No other webhook can change whether an object is created or deleted.
        operations: {{ $isMutating | ternary "[CREATE, UPDATE, DELETE]" "[UPDATE]" }}
      {{- if .scales }}
      - apiGroups: [{{ quote .group }}]
        apiVersions: [{{ quote .version }}]
        resources: [{{ print .resource "/scale" | quote }}]
        operations: [UPDATE]
      {{- end }}
      {{- end }}
      {{- if $isMutating }}
      # What a held object cannot do without.
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [namespaces, configmaps, persistentvolumeclaims{{ if .Values.gate.guardSecrets }}, secrets{{ end }}]
        operations: [DELETE]
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: [v1]
        resources: [customresourcedefinitions]
        operations: [DELETE]
      {{- end }}
{{- end }}
{{- end }}
{{- end }}
