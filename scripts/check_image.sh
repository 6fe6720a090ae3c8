#!/bin/sh
# Builds the Dockerfile without a container engine or a registry, and renders a video in the image as its own user.
# Run it as root, with buildah and debootstrap installed. Its arguments go to `buildah bud`.
set -eu
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
buildah="buildah --root $work/images --runroot $work/run --storage-driver vfs"

# This stands in for the Dockerfile's base, with Debian's Python in /usr/local.
base=$($buildah from scratch)
root=$($buildah mount "$base")
debootstrap --variant=minbase --include=ca-certificates,python3-venv,python3-dev bookworm "$root" ${MIRROR:-} > "$work/log"
chroot "$root" python3 -m venv /usr/local
cp /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/certs/"
$buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin --env PIP_CERT=/etc/ssl/certs/ca-certificates.crt "$base"
$buildah commit --quiet --rm "$base" base

# With TORCH=cuda it takes every step of the larger image. The CPU's build of torch saves gigabytes.
$buildah bud --isolation chroot --from base --tag longtake \
  --build-arg TORCH=cuda --build-arg TORCH_INDEX="${TORCH_INDEX-https://download.pytorch.org/whl/cpu}" "$@" .
$buildah run --isolation chroot "$($buildah from longtake)" sh -ec \
  'test "$(id -u)" = 10001; longtake render "a red ball on a black background" --model demo --seconds 2 -o ball.mp4; test -s ball.mp4'
echo "The image has rendered a video."
