apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-catalog
data:
  catalog.toml: {{ .Values.catalog | quote }}
{{- if not .Values.cache.existingClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}-cache
spec:
  accessModes: {{ toJson .Values.cache.accessModes }}
  {{- with .Values.cache.storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources: {requests: {storage: {{ .Values.cache.size | quote }}}}
{{- end }}
