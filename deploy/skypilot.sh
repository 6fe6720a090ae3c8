#!/bin/sh
# Starts one machine for `longtake fleet`, and returns when that is gone. Its arguments go to `sky launch`.
set -u
cd "$(dirname "$0")/.."

# Without a value, each of these flags passes on the variable of this process.
set -- "$@" --env MODEL --env LONGTAKE_MACHINE --env LONGTAKE_STORAGE_URL
for name in LONGTAKE_LEAVE_AT LONGTAKE_PRICE_PER_HOUR AWS_ENDPOINT_URL AWS_DEFAULT_REGION; do
  [ -z "$(printenv $name)" ] || set -- "$@" --env $name
done
for name in LONGTAKE_DATABASE_URL LONGTAKE_REDIS_URL AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY HF_TOKEN; do
  [ -z "$(printenv $name)" ] || set -- "$@" --secret $name
done

sky launch --yes --cluster "$LONGTAKE_MACHINE" "$@" deploy/skypilot.yaml
status=$?
# If the launch has only lost its connection, the worker gets SIGTERM or vanishes, and its job resumes elsewhere.
sky down --yes "$LONGTAKE_MACHINE"
exit $status
