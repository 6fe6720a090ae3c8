apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: {{ .Release.Name }}-monitor
spec:
  secretTargetRef:
    - {parameter: token, name: {{ .Values.monitorSecret.name | quote }}, key: {{ .Values.monitorSecret.key | quote }}}
{{- range $model, $own := .Values.models }}
{{- $worker := mergeOverwrite (deepCopy $.Values.worker) (default dict $own) }}
{{- /* An id may have capitals and dots, which a name may not. The digest keeps two ids apart that differ only in those. */}}
{{- $name := printf "%s-%s" (regexReplaceAll "[^a-z0-9]+" (lower $model) "-" | trunc 24) (sha256sum $model | trunc 4) }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata:
  name: {{ $.Release.Name | trunc 24 }}-{{ $name }}
spec:
  pollingInterval: 10
  maxReplicaCount: {{ $worker.max }}
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 3
  # A change of the chart must not take a busy worker away.
  rollout: {strategy: gradual}
  # This strategy subtracts the Jobs that run or are pending from the total that we give it.
  scalingStrategy: {strategy: default}
  triggers:
    - type: metrics-api
      metadata:
        url: "http://{{ $.Release.Name }}-api.{{ $.Release.Namespace }}.svc:8000/v1/demand?model={{ urlquery $model }}"
        valueLocation: data.0.workers_wanted
        targetValue: "1"
        authMode: bearer
      authenticationRef: {name: {{ $.Release.Name }}-monitor}
  jobTargetRef:
    backoffLimit: 0
    template:
      metadata:
        labels: {{- include "longtake.labels" (dict "root" $ "role" $name) | nindent 10 }}
        annotations:
          cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
          karpenter.sh/do-not-disrupt: "true"
      spec:
        {{- include "longtake.pod" $ | nindent 8 }}
        restartPolicy: Never
        nodeSelector: {{ toJson $worker.nodeSelector }}
        tolerations: {{ toJson $worker.tolerations }}
        containers:
          - name: worker
            image: {{ required "Set gpuImage to one that is built with TORCH=cuda." $.Values.gpuImage | quote }}
            command:
              - longtake
              - worker
              - {{ printf "--model=%s" $model | quote }}
              - "--exit-when-idle={{ $worker.idleSeconds }}"
              - "--gpus={{ $worker.gpus }}"
              {{- with $worker.pricePerHour }}
              - "--price-per-hour={{ . }}"
              {{- end }}
            {{- include "longtake.environment" $ | nindent 12 }}
              - {{ include "longtake.catalog" $ }}
            resources:
              requests: {{ toJson $worker.requests }}
              limits: {nvidia.com/gpu: {{ $worker.gpus }}}
            volumeMounts:
              - {name: data, mountPath: /data}
              - {name: catalog, mountPath: /catalog, readOnly: true}
              - {name: cache, mountPath: /cache}
              # The cards of one worker talk through shared memory.
              - {name: shm, mountPath: /dev/shm}
        volumes:
          - {name: data, emptyDir: {}}
          - {name: shm, emptyDir: {medium: Memory}}
          - {name: catalog, configMap: {name: {{ $.Release.Name }}-catalog}}
          - name: cache
            persistentVolumeClaim: {claimName: {{ $.Values.cache.existingClaim | default (printf "%s-cache" $.Release.Name) }}}
{{- end }}
