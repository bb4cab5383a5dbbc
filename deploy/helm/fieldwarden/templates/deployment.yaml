{{- include "fieldwarden.check" . -}}
{{- if .Values.broker.enabled -}}
{{- $folders := include "fieldwarden.folders" . | fromYaml -}}
{{- /* With `sslrootcert`, the broker reaches its database through a socket in /tmp. */ -}}
{{- $needsTmp := true -}}
{{- range .Values.volumeMounts }}{{ if eq (clean .mountPath) "/tmp" }}{{ $needsTmp = false }}{{ end }}{{ end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "fieldwarden.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fieldwarden.labels" . | nindent 4 }}
spec:
  {{- if not (kindIs "invalid" .Values.replicas) }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  # A pod with a bad policy never becomes ready, and then the old ones all stay.
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "fieldwarden.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "fieldwarden.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        # Policies are read only at start. Certificates and grants are reloaded, and need no new pods.
        checksum/policies: {{ toJson .Values.policies.files | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "fieldwarden.serviceAccount" . | quote }}
      automountServiceAccountToken: {{ include "fieldwarden.mountsToken" . }}
      # The Service's variables would start with FIELDWARDEN_, as the broker's own do.
      enableServiceLinks: false
      # 5 seconds of preStop, up to 25 of shutdown, and a margin.
      terminationGracePeriodSeconds: 35
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: fieldwarden
          image: {{ include "fieldwarden.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            {{- include "fieldwarden.arguments" . | nindent 12 }}
          env:
            - name: FIELDWARDEN_DATABASE_URL
              valueFrom:
                secretKeyRef:
                  name: {{ .Values.database.secretName | quote }}
                  key: {{ .Values.database.key | quote }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: grpc, containerPort: 7411}
            - {name: metrics, containerPort: 7412}
            {{- if (.Values.ui).enabled }}
            - {name: ui, containerPort: 7410}
            {{- end }}
          # The probes use HTTP because the kubelet's gRPC probe speaks no TLS. A migration gets five minutes.
          startupProbe:
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            # Nodes go on sending new connections until they hear that the pod is leaving.
            preStop:
              sleep: {seconds: 5}
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            {{- if $needsTmp }}
            - {name: fieldwarden-tmp, mountPath: /tmp}
            {{- end }}
            {{- range $name, $_ := $folders }}
            - {name: {{ $name }}, mountPath: /etc/fieldwarden/{{ $name }}, readOnly: true}
            {{- end }}
            {{- with .Values.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        {{- if $needsTmp }}
        - {name: fieldwarden-tmp, emptyDir: {sizeLimit: 1Mi}}
        {{- end }}
        {{- range $name, $source := $folders }}
        - name: {{ $name }}
          {{- toYaml $source | nindent 10 }}
        {{- end }}
        {{- with .Values.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $name, $value := pick .Values "affinity" "nodeSelector" "priorityClassName" "tolerations" }}
      {{- with $value }}
      {{- dict $name . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "fieldwarden.selector" $ | nindent 14 }}
        {{- end }}
        {{- end }}
{{- end }}
