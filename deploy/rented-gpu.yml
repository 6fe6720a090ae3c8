# Use this file alone on a GPU machine. It runs one worker, which connects to the main machine at PRIVATE_IP.
name: longtake-gpu-${GPU_ID:-0}

services:
  gpu-worker:
    image: longtake:cuda
    build: {context: .., args: {TORCH: cuda, TORCH_INDEX: "${TORCH_INDEX:-}"}}
    command: [longtake, worker, "--model=${GPU_MODEL:-wan2.2-5b}", "--exit-when-idle=${IDLE_SECONDS:-600}"]
    init: true
    # A worker that leaves exits with 0, and must stay away.
    restart: on-failure:3
    env_file: [../.env]
    environment:
      LONGTAKE_DATABASE_URL: postgresql://longtake:${POSTGRES_PASSWORD:?}@${PRIVATE_IP:?}:5432/longtake
      LONGTAKE_REDIS_URL: redis://:${REDIS_PASSWORD:?}@${PRIVATE_IP}:6379/0
      LONGTAKE_MODELS: ${LONGTAKE_MODELS:-/catalog/catalog.toml}
      LONGTAKE_STORAGE_URL: ${S3_URL:-s3://longtake}
      AWS_ENDPOINT_URL: ${S3_ENDPOINT:-http://${PRIVATE_IP}:8333}
      AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:-longtake}
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?}
      AWS_DEFAULT_REGION: ${S3_REGION:-us-east-1}
    volumes: ["${CATALOG_FOLDER:-../catalog}:/catalog:ro", models:/cache]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, device_ids: ["${GPU_ID:-0}"], capabilities: [gpu]}]
    healthcheck:
      test: [CMD-SHELL, 'find "$$LONGTAKE_DATA_DIR/healthy" -mmin -1 | grep -q .']
      start_period: 2h
    stop_grace_period: 75s
    logging: {driver: local}

volumes:
  models: {name: longtake_models}
