# shellcheck shell=bash
# shellcheck source=tests/packaging/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Each command gets a system with nothing but micromamba. They share the clone, which spares a second optimised build.
# The trees use this machine's network to install packages, so the default ports must be free.
try_the_two_commands() {
  clone_to clone
  share_compiler_cache
  in_fresh_tree "$1" /packaging/inside/dev-run
  in_fresh_tree "$1" ./dev test
}

# ccache only answers for the same compiler, headers and paths, so a package that is missing in the tree still shows.
# The clone has the checkout's path for its sake. What the tree compiles is kept for the next run.
share_compiler_cache() {
  mkdir -p "$cache/ccache" clone/build/ccache
  copy_new_results "$root"
  cp -r "$cache/ccache" clone/build
  trap 'copy_new_results "$work/clone"; copy_new_results "$work/tree$root"' EXIT
}

# Its temporary files may vanish meanwhile, when the other queue of checks is building.
copy_new_results() { [[ ! -d $1/build/ccache ]] || cp -ru "$1"/build/ccache/? "$cache/ccache" || true; }

# in_fresh_tree RELEASE COMMAND...
in_fresh_tree() {
  make_tree "$1"
  mkdir -p "tree$root"
  mv -T clone "tree$root"
  in_tree env --chdir "$root" NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt "${@:2}"
  mv "tree$root" clone
  rm -rf --one-file-system tree
}
