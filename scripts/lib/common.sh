# What every script starts with. Keep all of them to bash 3.2, which is what macOS ships.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

cache=${XDG_CACHE_HOME:-$HOME/.cache}/replykeep
wasm_target=wasm32-unknown-unknown

# Progress goes to stderr, because `npm pack --json` shares its stdout with scripts/build.
say() {
  printf '%s\n' "$*" >&2
}

fail() {
  say "error: $*"
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

# Prints one checksum for the names and contents of all files under the given paths.
checksum() {
  find "$@" -type f -exec cksum {} + | LC_ALL=C sort | cksum
}

build_demo() {
  scripts/build
  need_demo_packages
  npm --prefix www run build
}

source scripts/lib/install.sh
source scripts/lib/tools.sh
source scripts/lib/browser.sh
