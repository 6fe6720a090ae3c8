# One rented machine with one worker. deploy/skypilot.sh launches it, and docs/fleet.md explains both.
name: longtake

resources:
  accelerators: H100:1
  memory: 96+
  disk_size: 256
  # The machine is torn down a minute after its worker has left.
  autostop: {idle_minutes: 1, down: true}

workdir: .

envs:
  MODEL: null
  LONGTAKE_MACHINE: null
  LONGTAKE_LEAVE_AT: ""
  LONGTAKE_PRICE_PER_HOUR: ""
  LONGTAKE_MODELS: catalog/catalog.toml
  LONGTAKE_STORAGE_URL: null
  AWS_ENDPOINT_URL: ""
  AWS_DEFAULT_REGION: us-east-1

secrets:
  LONGTAKE_DATABASE_URL: null
  LONGTAKE_REDIS_URL: null
  AWS_ACCESS_KEY_ID: null
  AWS_SECRET_ACCESS_KEY: null
  HF_TOKEN: ""

# The install is no `setup`, because SkyPilot keeps a machine whose setup has failed.
run: |
  set -e
  [ -n "$AWS_ENDPOINT_URL" ] || unset AWS_ENDPOINT_URL
  timeout 1200 sh -ec 'uv venv --python 3.11 ~/longtake && uv pip install --python ~/longtake --constraint constraints.txt .'
  exec ~/longtake/bin/longtake worker --model "$MODEL" --exit-when-idle 60
