{{- define "longtake.labels" -}}
app.kubernetes.io/name: longtake
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .role | quote }}
{{- end }}

{{- define "longtake.pod" -}}
# A Service called longtake-api would otherwise add variables that look like our settings.
enableServiceLinks: false
automountServiceAccountToken: false
# This is LONGTAKE_STOP_SECONDS plus a margin, so that a worker can save its job and give it back.
terminationGracePeriodSeconds: 75
securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch}
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
{{- end }}

{{- define "longtake.environment" -}}
securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
envFrom:
  - secretRef: {name: {{ .Values.secret | quote }}}
env:
  {{- range $name, $value := .Values.env }}
  - {name: {{ $name | quote }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}}
  {{- end }}
{{- end }}

{{- define "longtake.catalog" -}}
{name: LONGTAKE_MODELS, value: /catalog/catalog.toml}
{{- end }}
