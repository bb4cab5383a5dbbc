{{- if .Values.agent.enabled }}
{{- include "fieldwarden.agent.check" . }}
{{- $agent := .Values.agent }}
{{- $gate := .Values.gate }}
{{- $folders := include "fieldwarden.agent.folders" . | fromYaml }}
{{- $defaults := dict "FIELDWARDEN_LOG_FORMAT" "json" "OTEL_SERVICE_NAME" "fieldwarden-agent" }}
{{- range $agent.env }}{{ $_ := unset $defaults .name }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "fieldwarden.agent.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fieldwarden.agent.labels" . | nindent 4 }}
spec:
  replicas: {{ $gate.enabled | ternary 2 1 }}
  # The old pod watches until the new one has caught up. The broker records once what both report.
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "fieldwarden.agent.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "fieldwarden.agent.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "fieldwarden.agent.fullname" . }}
      automountServiceAccountToken: true
      # The Services' variables would start with FIELDWARDEN_, as the agent's own do.
      enableServiceLinks: false
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: agent
          image: {{ include "fieldwarden.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - kube
            - agent
            - {{ print "--server=" (include "fieldwarden.agent.server" .) | quote }}
            - --metrics-listen={{ .Values.listenHost }}:7412
            {{- if $folders.ca }}
            - --ca-file=/etc/fieldwarden/ca/ca.crt
            {{- end }}
            {{- if $folders.token }}
            - --token-file=/etc/fieldwarden/token/token
            {{- end }}
            {{- range $flag, $value := dict "scope" $agent.scope "kinds" (join "," $agent.kinds) "namespaces" (join "," $agent.namespaces) }}
            {{- if $value }}
            - {{ printf "--%s=%s" $flag $value | quote }}
            {{- end }}
            {{- end }}
            {{- if $agent.rebind }}
            - --rebind
            {{- end }}
            {{- if $gate.enabled }}
            - --gate={{ $gate.mode }}
            - --gate-listen={{ .Values.listenHost }}:8443
            - --gate-cert-file=/etc/fieldwarden/gate/tls.crt
            - --gate-key-file=/etc/fieldwarden/gate/tls.key
            {{- range $gate.reconcilers }}
            - {{ printf "--gate-reconcilers=%s" . | quote }}
            {{- end }}
            {{- if $gate.clientCa.secretName }}
            - --gate-client-ca-file=/etc/fieldwarden/client-ca/ca.crt
            {{- end }}
            {{- end }}
          env:
            {{- range $name, $value := $defaults }}
            - {name: {{ $name }}, value: {{ $value }}}
            {{- end }}
            {{- with $agent.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 7412}
            {{- if $gate.enabled }}
            - {name: gate, containerPort: 8443}
            {{- end }}
          startupProbe:
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 2
            failureThreshold: 30
          # It is ready once it has reached the broker and listed every kind.
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
          {{- if $gate.enabled }}
          lifecycle:
            # The gate stops accepting at once, and the API server calls it until it hears that the pod is leaving.
            preStop:
              sleep: {seconds: 5}
          {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml $agent.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          {{- with $folders }}
          volumeMounts:
            {{- range $name, $_ := . }}
            - {name: {{ $name }}, mountPath: /etc/fieldwarden/{{ $name }}, readOnly: true}
            {{- end }}
          {{- end }}
      {{- with $folders }}
      volumes:
        {{- range $name, $source := . }}
        - name: {{ $name }}
          {{- toYaml $source | nindent 10 }}
        {{- end }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- /* Not affinity or spread, whose selectors were written for the broker's replicas. */}}
      {{- range $name, $value := pick .Values "nodeSelector" "priorityClassName" "tolerations" }}
      {{- with $value }}
      {{- dict $name . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if $gate.enabled }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "fieldwarden.agent.selector" $ | nindent 14 }}
        {{- end }}
      {{- end }}
{{- end }}
