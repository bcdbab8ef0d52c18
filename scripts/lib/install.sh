# The places that a missing tool can come from. Each function fails when its source is not
# available, so that the caller can go on to the next.

# from_cache FOLDER CHECK...: puts a folder of the cache first on PATH, if CHECK then passes.
from_cache() {
  local path=$cache/$1/bin:$PATH
  shift
  (PATH=$path && "$@") && PATH=$path
}

from_rustup() {
  has rustup && rustup "$@" >&2
}

# from_conda FOLDER PACKAGE...: installs the versions that environment.yml names.
from_conda() {
  has micromamba || return 1
  local prefix=$cache/$1 action=create package specs=()
  shift
  for package in "$@"; do
    specs+=("$(grep -E "^  - $package([<=>]|$)" environment.yml | cut -c 5-)")
  done
  [[ -d $prefix/conda-meta ]] && action=install
  say "Installing ${specs[*]} into $prefix"
  micromamba "$action" --yes --quiet --prefix "$prefix" \
    --override-channels --channel conda-forge "${specs[@]}" >&2 && PATH=$prefix/bin:$PATH
}

# from_cargo FOLDER CRATE [OPTION...]: a debug build takes a quarter of the time, and is fast enough.
from_cargo() {
  say "Compiling $2 into $cache/$1; this takes a few minutes, once"
  cargo install --quiet --debug --root "$cache/$1" "${@:2}" && PATH=$cache/$1/bin:$PATH
}

# from_npm FOLDER PACKAGE
from_npm() {
  say "Installing $2 into $cache/$1"
  npm install --global --prefix "$cache/$1" "$2" >&2 && PATH=$cache/$1/bin:$PATH
}

from_apt() {
  [[ $EUID == 0 ]] && has apt-get || return 1
  say "Installing $* with apt-get"
  apt-get update -qq >&2 &&
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >&2
}
