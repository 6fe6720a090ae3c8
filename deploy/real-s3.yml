# This replaces SeaweedFS with a bucket at AWS, or at any other service that speaks S3.
x-s3: &s3
  environment:
    LONGTAKE_STORAGE_URL: ${S3_URL:?set it in .env, as s3://BUCKET/PREFIX}
    AWS_ENDPOINT_URL: ${S3_ENDPOINT:?set it in .env, such as https://s3.eu-west-1.amazonaws.com}
    AWS_DEFAULT_REGION: ${S3_REGION:?set it in .env}
    AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:?set it in .env}

services:
  seaweedfs:
    profiles: [unused]
  migrate:
    <<: *s3
    depends_on: !override
      postgres: {condition: service_healthy}
  api: *s3
  control: *s3
  beat: *s3
  flower: *s3
  worker: *s3
  gpu-worker: *s3
