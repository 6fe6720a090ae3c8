{{- $commands := dict
  "api" (list "api" "--host=0.0.0.0" "--port=8000")
  "control" (list "worker" "--control")
  "beat" (list "beat")
  "flower" (list "flower" "--host=0.0.0.0" "--port=5555") }}
{{- $probes := dict "api" (dict "port" 8000 "path" "/healthz") "flower" (dict "port" 5555 "path" "/healthcheck") }}
{{- range $role, $command := $commands }}
{{- $labels := include "longtake.labels" (dict "root" $ "role" $role) }}
{{- $values := get $.Values $role }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $.Release.Name }}-{{ $role }}
spec:
  replicas: {{ $values.replicas }}
  # Old and new versions cannot run side by side.
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
      annotations:
        checksum/catalog: {{ sha256sum $.Values.catalog | quote }}
    spec:
      {{- include "longtake.pod" $ | nindent 6 }}
      containers:
        - name: {{ $role }}
          image: {{ $.Values.image | quote }}
          command: {{ prepend $command "longtake" | toJson }}
          {{- include "longtake.environment" $ | nindent 10 }}
            - {{ include "longtake.catalog" $ }}
          resources: {{ toJson $values.resources }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: catalog, mountPath: /catalog, readOnly: true}
          {{- with get $probes $role }}
          readinessProbe: {httpGet: {{ toJson . }}}
          {{- else }}
          readinessProbe:
            exec: {command: [sh, -c, "find /data/healthy -mmin -1 | grep -q ."]}
          {{- end }}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: catalog, configMap: {name: {{ $.Release.Name }}-catalog}}
{{- with get $probes $role }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $.Release.Name }}-{{ $role }}
spec:
  selector: {{- $labels | nindent 4 }}
  ports:
    - {name: http, port: {{ .port }}}
{{- end }}
{{- end }}
