# make env && docker compose up -d --build
# docs/deploying.md has the rest: GPUs, other machines, real S3.
name: longtake

x-role: &role
  # There is no `image` here, because builds that export the same image name at once can fail. The services' images
  # still share all their layers.
  build: .
  init: true
  restart: unless-stopped
  # Any other LONGTAKE_* setting, and HF_TOKEN, go into .env.
  env_file:
    - {path: .env, required: false}
  environment: &environment
    LONGTAKE_DATABASE_URL: postgresql://longtake:${POSTGRES_PASSWORD:?run `make env`}@postgres:5432/longtake
    LONGTAKE_REDIS_URL: redis://:${REDIS_PASSWORD:?run `make env`}@redis:6379/0
    LONGTAKE_MODELS: ${LONGTAKE_MODELS:-/catalog/catalog.toml}
    LONGTAKE_STORAGE_URL: s3://longtake
    AWS_ENDPOINT_URL: http://seaweedfs:8333
    AWS_ACCESS_KEY_ID: longtake
    AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run `make env`}
    AWS_DEFAULT_REGION: us-east-1
  volumes: [&catalog "${CATALOG_FOLDER:-./catalog}:/catalog:ro"]
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
  # Workers and beat have no port to probe. They touch this file for as long as they can reach the services they need.
  healthcheck: &healthcheck
    test: [CMD-SHELL, 'find "$$LONGTAKE_DATA_DIR/healthy" -mmin -1 | grep -q .']
    interval: 15s
    timeout: 10s
    start_period: 60s
  # This is LONGTAKE_STOP_SECONDS plus a margin, so that a worker can save its checkpoint and give its job back.
  stop_grace_period: 75s
  logging: &logging
    driver: local

x-server: &server
  restart: unless-stopped
  logging: *logging

services:
  postgres:
    <<: *server
    image: postgres:18.6
    environment:
      POSTGRES_USER: longtake
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run `make env`}
    # A worker takes about 6 connections, and an API process up to 15.
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      <<: *healthcheck
      # Check over TCP. The temporary server that first sets up the database listens only on a Unix socket, and must not
      # pass for ready.
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=longtake]
      interval: 3s

  redis:
    <<: *server
    image: redis:8.8.0
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run `make env`}
    command: [redis-server, --port, "6379", --dir, /data, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD}"]
    volumes: [redis:/data]
    healthcheck:
      <<: *healthcheck
      test: [CMD-SHELL, redis-cli -p 6379 ping | grep -q PONG]
      interval: 3s

  seaweedfs:
    <<: *server
    image: chrislusf/seaweedfs:4.18
    environment:
      AWS_ACCESS_KEY_ID: longtake
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run `make env`}
    command:
      - server
      - -dir=/data
      # SeaweedFS's master, volume and filer ports ask for no credentials, so only its S3 port is reachable from outside
      # the container.
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
      - -master.port=9333
      - -volume.port=8080
      - -filer.port=8888
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=1000
      - -volume.max=0
      - -volume.preStopSeconds=0
    volumes: [objects:/data]
    stop_grace_period: 45s
    healthcheck:
      <<: *healthcheck
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 3s

  migrate:
    <<: *role
    command: [longtake, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
      seaweedfs: {condition: service_healthy}
    healthcheck: {disable: true}

  api:
    <<: *role
    command: [longtake, api, --host=0.0.0.0, --port=8000]
    environment:
      <<: *environment
      LONGTAKE_API_KEYS: ${LONGTAKE_API_KEYS:?run `make env`}
    ports: ["${API_ADDRESS:-127.0.0.1:8000}:8000"]
    healthcheck:
      <<: *healthcheck
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/healthz', trust_env=False).raise_for_status()"]

  control:
    <<: *role
    command: [longtake, worker, --control]

  beat:
    <<: *role
    command: [longtake, beat]

  flower:
    <<: *role
    command: [longtake, flower, --host=0.0.0.0, --port=5555]
    environment:
      <<: *environment
      LONGTAKE_FLOWER_PASSWORD: ${LONGTAKE_FLOWER_PASSWORD:?run `make env`}
    ports: ["${FLOWER_ADDRESS:-127.0.0.1:5555}:5555"]
    healthcheck:
      <<: *healthcheck
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:5555/healthcheck', trust_env=False).raise_for_status()"]

  worker:
    <<: *role
    command: [longtake, worker, --model=demo]
    environment:
      <<: *environment
      # `demo` is too small to gain from more threads.
      OMP_NUM_THREADS: "1"

  gpu-worker:
    <<: *role
    profiles: [gpu]
    image: longtake:cuda
    build: {context: ., args: {TORCH: cuda, TORCH_INDEX: "${TORCH_INDEX:-}"}}
    command: [longtake, worker, "--model=${GPU_MODEL:-wan2.2-5b}"]
    volumes: [*catalog, models:/cache]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, device_ids: ["${GPU_ID:-0}"], capabilities: [gpu]}
    healthcheck:
      <<: *healthcheck
      # The first start downloads the model.
      start_period: 2h

volumes:
  postgres:
  redis:
  objects:
  models:
