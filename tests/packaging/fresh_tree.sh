# shellcheck shell=bash
# shellcheck source=tests/packaging/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Each command gets a system with nothing installed. They share the clone, which spares a second optimised build.
# The trees use this machine's network to install packages, so the default ports must be free.
try_the_two_commands() {
  clone_to clone
  in_fresh_tree "$1" /packaging/inside/dev-run
  in_fresh_tree "$1" /src/dev test
}

# in_fresh_tree RELEASE COMMAND...
in_fresh_tree() {
  make_tree "$1"
  # npm needs them on a network that has a certificate authority of its own.
  [[ ! -d /usr/local/share/ca-certificates ]] || cp -r /usr/local/share/ca-certificates tree/usr/local/share
  mv clone tree/src
  in_tree env --chdir /src NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt "${@:2}"
  mv tree/src clone
  rm -rf --one-file-system tree
}
