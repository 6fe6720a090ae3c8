#!/bin/sh
# Has a real kube-apiserver accept the Helm chart, and SkyPilot's own parser the task.
# It needs etcd, kube-apiserver, kubectl and helm on PATH, which conda-forge has. KEDA_CRDS is the folder
# config/crd/bases of KEDA's source, and SKY_PYTHON a Python that has SkyPilot.
set -eu
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'kill ${api:-} ${etcd:-} 2> /dev/null; wait; rm -rf "$work"' EXIT

etcd --data-dir "$work/etcd" --listen-client-urls http://127.0.0.1:23790 --advertise-client-urls http://127.0.0.1:23790 \
  --listen-peer-urls http://127.0.0.1:23800 > "$work/etcd.log" 2>&1 &
etcd=$!
openssl genrsa -out "$work/key" 2048 2> /dev/null
echo "$(openssl rand -hex 16),admin,1,system:masters" > "$work/tokens"
kube-apiserver --etcd-servers http://127.0.0.1:23790 --bind-address 127.0.0.1 --secure-port 16443 --cert-dir "$work" \
  --advertise-address 127.0.0.1 --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24 \
  --token-auth-file "$work/tokens" --service-account-issuer longtake --service-account-key-file "$work/key" \
  --service-account-signing-key-file "$work/key" > "$work/api.log" 2>&1 &
api=$!
kubectl="kubectl --kubeconfig /dev/null --cache-dir $work --server https://127.0.0.1:16443 --insecure-skip-tls-verify"
kubectl="$kubectl --token $(cut -d, -f1 "$work/tokens")"
timeout 60 sh -c "until $kubectl get namespace default > /dev/null 2>&1; do sleep 1; done"

$kubectl apply --server-side --filename "$KEDA_CRDS"
$kubectl wait --for condition=established --all customresourcedefinitions
cat > "$work/values.yaml" << 'VALUES'
image: longtake:1
gpuImage: longtake:1-cuda
env: {LONGTAKE_START_SECONDS: 200, LONGTAKE_MAX_UPLOAD_BYTES: 10000000000, LONGTAKE_LOG_FORMAT: json}
catalog: |
  [My_Wan]
  base = "wan2.2-5b"
models: {wan2.2-5b: {max: 8, gpus: 2, pricePerHour: 2.5}, flux.2-klein: {}, My_Wan: {nodeSelector: {card: h100}}}
VALUES
helm template longtake deploy/helm/longtake --values "$work/values.yaml" > "$work/chart.yaml"
$kubectl apply --validate=strict --filename "$work/chart.yaml"
# KEDA's schema does not check all that Kubernetes does, so each worker's Job is tried as well.
$kubectl get scaledjobs --output json | "$SKY_PYTHON" -c '
import json, sys
for each in json.load(sys.stdin)["items"]:
    name, spec = each["metadata"]["name"], each["spec"]["jobTargetRef"]
    print(json.dumps({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec}))
' | $kubectl create --validate=strict --filename -

HOME="$work" SKYPILOT_DISABLE_USAGE_COLLECTION=1 "$SKY_PYTHON" -c '
import sky, yaml
config = yaml.safe_load(open("deploy/skypilot.yaml"))
given = {place: [(name, "x") for name, value in config[place].items() if value is None] for place in ("envs", "secrets")}
task = sky.Task.from_yaml_config(config, env_overrides=given["envs"], secrets_overrides=given["secrets"])
(resources,) = task.resources
assert resources.autostop_config.down
print("SkyPilot accepts the task.")
'
