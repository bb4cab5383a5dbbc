{{- define "fieldwarden.arguments" -}}
- serve
- --listen={{ .Values.listenHost }}:7411
- --metrics-listen={{ .Values.listenHost }}:7412
{{- if (.Values.ui).enabled }}
- --ui-listen={{ .Values.access.enabled | ternary .Values.listenHost "127.0.0.1" }}:7410
{{- end }}
{{- if .Values.insecure }}
- --insecure
{{- end }}
{{- if .Values.tls.enabled }}
- --tls-cert-file=/etc/fieldwarden/tls/tls.crt
- --tls-key-file=/etc/fieldwarden/tls/tls.key
{{- end }}
{{- if .Values.tls.clientCa.secretName }}
- --tls-client-ca-file=/etc/fieldwarden/client-ca/{{ .Values.tls.clientCa.key }}
{{- end }}
{{- if .Values.access.enabled }}
- --access-file=/etc/fieldwarden/access/{{ .Values.access.key }}
{{- end }}
{{- if .Values.digestKey.secretName }}
- --digest-key-file=/etc/fieldwarden/digest-key/{{ .Values.digestKey.key }}
{{- end }}
{{- if .Values.policies.files }}
- --policies=/etc/fieldwarden/policies
{{- end }}
{{- if .Values.policies.builtin }}
- --policies=builtin
{{- end }}
{{- range $name, $value := .Values.serve }}
{{- if kindIs "bool" $value }}
{{- if $value }}
- --{{ kebabcase $name }}
{{- end }}
{{- else if kindIs "string" $value }}
- --{{ kebabcase $name }}={{ $value }}
{{- else if not (kindIs "invalid" $value) }}
{{- /* Helm reads numbers as floats, and would print a million as 1e+06. */}}
- --{{ kebabcase $name }}={{ int64 $value }}
{{- end }}
{{- end }}
{{- end -}}
