# docs/fleet.md explains these values.

# Build both from the Dockerfile, the second with TORCH=cuda.
image: ""
gpuImage: ""
imagePullSecrets: []

# This Secret becomes the environment of every role. It must have LONGTAKE_DATABASE_URL, LONGTAKE_REDIS_URL,
# LONGTAKE_STORAGE_URL, LONGTAKE_API_KEYS and the AWS_* variables, and for Flower LONGTAKE_FLOWER_PASSWORD.
secret: longtake
# KEDA reads the demand with the API key in this Secret, which should have the role monitor.
monitorSecret: {name: longtake-monitor, key: key}
# These are further variables, such as LONGTAKE_START_SECONDS.
env: {}

# This is the text of your catalog. Give its LoRAs and checkpoints a `source` under /cache.
catalog: ""

# This volume holds the weights and the compiled kernels. Workers on several nodes share it.
cache:
  existingClaim: ""
  storageClassName: ""
  accessModes: [ReadWriteMany]
  size: 200Gi

api: {replicas: 1, resources: {requests: {cpu: 500m, memory: 1Gi}}}
control: {replicas: 1, resources: {requests: {cpu: "2", memory: 2Gi}}}
beat: {replicas: 1, resources: {requests: {cpu: 50m, memory: 256Mi}}}
flower: {replicas: 1, resources: {requests: {cpu: 50m, memory: 256Mi}}}

# Each key is a model's id, and its value overrides `worker`, as in `wan2.2-5b: {max: 8}`.
models: {}

worker:
  max: 4
  idleSeconds: 60
  gpus: 1
  pricePerHour: ""
  requests: {cpu: "4", memory: 48Gi}
  nodeSelector: {}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
