# shellcheck shell=bash
# What every check shares. A check defines `prepare`, which may download, and `verify`, which runs with only a
# loopback of its own, so that it can use the default ports. It ends with `run_check "$@"`.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
# shellcheck source=tests/packaging/expect.sh
source "$root/tests/packaging/expect.sh"

cache=$root/build/packaging
work=$cache/work/$(basename "$0")
build=$(realpath --canonicalize-missing "${SPILLWAY_BUILD:-$root/build/release}")
PATH=$build:$root/build/toolchain/bin:$PATH:/usr/sbin:$cache/unpacked/usr/bin:$cache/conda/bin
local_authorities=/usr/local/share/ca-certificates
export DEBIAN_FRONTEND=noninteractive

run_check() {
  if [[ ${1:-} == verify ]]; then
    trap stop_jobs EXIT
    ip link set lo up
    cd "$work" && verify
  else
    rm -rf --one-file-system "$work"
    mkdir -p "$work"
    install_packages curl git iproute2 jq
    cd "$work" || exit
    prepare
    if declare -F verify >/dev/null; then unshare --net "$0" verify; fi
  fi
}

# Newest first, since a later job may need an earlier one to finish its stop.
stop_jobs() {
  local job
  for job in $(jobs -pr | tac); do
    kill "$job"
    wait "$job" || true
  done
}

# exclusively COMMAND...: two checks run at a time, and they share this machine's apt and the base archives.
exclusively() { (flock 9 && "$@") 9>"$cache/lock"; }

install_packages() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$@" 2>&1 | sort -u) != installed ]] || return 0
  exclusively apt-get update -qq
  exclusively apt-get install -y -qq --no-install-recommends "$@"
}

# unpack_package PACKAGE PROGRAM: for servers, which an installation would start.
unpack_package() {
  [[ ! -x $cache/unpacked/usr/bin/$2 ]] || return 0
  exclusively apt-get update -qq
  exclusively apt-get download -qq "$1"
  dpkg-deb --extract "$1"_*.deb "$cache/unpacked"
}

micromamba_path() {
  command -v micromamba || fail "this check needs micromamba, to install programs from conda-forge"
}

# For programs that Debian does not have.
install_conda_tools() {
  [[ ! -d $cache/conda ]] || return 0
  "$(micromamba_path)" create -q -y -p "$cache/conda" -c conda-forge docker-compose etcd kubernetes-client kubernetes-server
}

build_daemon() {
  [[ -z ${SPILLWAY_BUILD:-} ]] || return 0
  exclusively "$root/dev" deps
  "$root/dev" build
}

clone_to() { git -c safe.directory='*' clone --quiet "$root" "$1"; }

start_influxdb() {
  INFLUXDB_REPORTING_DISABLED=true INFLUXDB_BIND_ADDRESS=127.0.0.1:8088 INFLUXDB_HTTP_BIND_ADDRESS=$influxdb \
    INFLUXDB_META_DIR=$work/influx/meta INFLUXDB_DATA_DIR=$work/influx/data INFLUXDB_DATA_WAL_DIR=$work/influx/wal \
    influxd -config /dev/null &>"$work/influxd.log" &
  create_database
}

# mirror LABEL: the address that this machine's apt uses.
mirror() {
  # shellcheck disable=SC2016  # apt expands it.
  apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}

this_release() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

# make_base_archive RELEASE ARCHIVE
make_base_archive() {
  local keyring=signed-by=/usr/share/keyrings/debian-archive-keyring.gpg
  [[ ! -f $2 ]] || return 0
  apt-get update -qq
  mkdir -p "$cache/trees"
  mmdebstrap --quiet --variant=apt --format=tar \
    --aptopt="$(apt-config dump Acquire | grep -E '::(Check-Date|Check-Valid-Until|Proxy)\b' || echo '//')" \
    "$1" "$2.part" \
    "deb [$keyring] $(mirror Debian) $1 main" "deb [$keyring] $(mirror Debian-Security) $1-security main"
  mv "$2.part" "$2"
}

# base_archive RELEASE: prints the path of a minimal Debian that has this machine's mirrors and apt settings.
base_archive() {
  local archive=$cache/trees/$1.tar
  install_packages mmdebstrap debian-archive-keyring >&2
  exclusively make_base_archive "$1" "$archive" >&2
  echo "$archive"
}

# make_tree RELEASE: unpacks it as $work/tree, where packages start no services.
make_tree() {
  local archive
  archive=$(base_archive "$1")
  mkdir "$work/tree"
  tar --extract --file "$archive" --directory "$work/tree"
  cp --dereference /etc/resolv.conf /etc/hosts "$work/tree/etc"
  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$work/tree/usr/sbin/policy-rc.d"
  cp -r "$root/tests/packaging" "$work/tree/packaging"
  install "$(micromamba_path)" "$work/tree/usr/local/bin"
  # Downloads need them on a network that has a certificate authority of its own.
  [[ ! -d $local_authorities ]] || cp -r --parents "$local_authorities" "$work/tree"
}

# in_tree COMMAND...: every process that it starts ends with it. Some tests need a terminal, and so /dev/pts.
# Without `container`, Debian 13's procps would apply the tree's sysctl settings to this machine's kernel.
in_tree() {
  # shellcheck disable=SC2016  # The inner shell expands them.
  env -i HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive container=check \
    unshare --mount sh -ec '
    mount -t devpts devpts "$0/dev/pts"
    exec unshare --pid --fork --kill-child --mount-proc --root="$0" "$@"' "$work/tree" "$@"
}
