# shellcheck shell=bash
# shellcheck source=tests/packaging/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# A store of its own. containers.conf has settings that also work inside another container.
export CONTAINERS_CONF=$root/tests/packaging/containers.conf DISABLE_HC_SYSTEMD=true
podman_command=(podman --root "$cache/containers" --runroot /run/spillway-containers)
podman() { command "${podman_command[@]}" "$@"; }

# It stands in for both images that the Dockerfile starts from.
import_base_image() {
  make_tree bookworm
  cp "$work"/tree/usr/{local/bin,bin}/micromamba
  tar --create --directory "$work/tree" . | podman import - localhost/base
}

build_image() {
  install_packages buildah podman runc
  podman image exists localhost/base || import_base_image
  podman build --pull=never --isolation chroot --network host --format docker \
    --build-arg BASE=localhost/base --build-arg MICROMAMBA=localhost/base --tag localhost/spillway "$root"
}
