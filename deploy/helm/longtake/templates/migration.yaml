apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-migrate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  template:
    spec:
      {{- include "longtake.pod" . | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: migrate
          image: {{ required "Set image to one that is built from the Dockerfile." .Values.image | quote }}
          command: [longtake, migrate]
          {{- include "longtake.environment" . | nindent 10 }}
