# Each `need_` function leaves a tool on PATH, or ends the script by saying what to install.
# It tries PATH, then what an earlier run left in the cache, and only then installs anything.

# at_least MINIMUM PROGRAM: whether the first number in `PROGRAM --version` reaches MINIMUM.
at_least() {
  local version
  [[ $("$2" --version 2>/dev/null) =~ [0-9]+(\.[0-9]+)* ]] && version=${BASH_REMATCH[0]} &&
    printf '%s\n' "$1" "$version" | sort -C -t . -k 1,1n -k 2,2n -k 3,3n
}

rust_builds_wasm() {
  at_least "$1" rustc && [[ -d $(rustc --print target-libdir --target "$wasm_target") ]]
}

need_rust() {
  local minimum
  minimum=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  rust_builds_wasm "$minimum" ||
    from_cache conda rust_builds_wasm "$minimum" ||
    { at_least "$minimum" rustc && from_rustup target add "$wasm_target" &&
      rust_builds_wasm "$minimum"; } ||
    from_conda conda rust "rust-std-$wasm_target" ||
    fail "Rust $minimum or later is needed, with its WebAssembly target. Install rustup from" \
      "https://rustup.rs, then run: rustup update && rustup target add $wasm_target"
}

need_rust_linters() {
  need_rust
  { cargo clippy --version && cargo fmt --version; } &>/dev/null ||
    from_rustup component add clippy rustfmt ||
    fail "clippy and rustfmt are needed. Install them from where your Rust came from."
}

# need_cargo_tool NAME: a program that has this name on both conda-forge and crates.io.
need_cargo_tool() {
  need_rust
  has "$1" ||
    from_cache conda has "$1" ||
    from_cache cargo has "$1" ||
    from_conda conda "$1" ||
    from_cargo cargo "$1" ||
    fail "$1 is needed. Run: cargo install $1"
}

wasm_bindgen_is() {
  [[ $(wasm-bindgen --version 2>/dev/null) == "wasm-bindgen $1" ]]
}

# The program only reads modules made by the very same version of the crate.
need_wasm_bindgen() {
  need_rust
  local version
  version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/^version = "\(.*\)"/\1/p;}' Cargo.lock)
  wasm_bindgen_is "$version" ||
    from_cache "wasm-bindgen-$version" wasm_bindgen_is "$version" ||
    from_cargo "wasm-bindgen-$version" "wasm-bindgen-cli@$version" ||
    fail "wasm-bindgen $version is needed. Run: cargo install wasm-bindgen-cli@$version"
}

# conda-forge's is older, and makes the download 1.6 kB larger.
need_wasm_opt() {
  local minimum=132
  at_least "$minimum" wasm-opt ||
    from_cache npm at_least "$minimum" wasm-opt ||
    from_npm npm "binaryen@$minimum" ||
    fail "wasm-opt $minimum or later is needed. Run: npm install --global binaryen"
}

need_shellcheck() {
  has shellcheck ||
    from_cache shellcheck has shellcheck ||
    from_conda shellcheck shellcheck ||
    fail "ShellCheck is needed. Run: brew install shellcheck, or: sudo apt-get install shellcheck"
}

has_postgres() {
  has initdb && has postgres
}

need_postgres() {
  # Under root the tests run PostgreSQL as nobody, who cannot enter root's home.
  local cache=$cache
  ((EUID)) || cache=/var/cache/replykeep
  has_postgres ||
    from_cache postgresql has_postgres ||
    from_conda postgresql postgresql ||
    fail "PostgreSQL's initdb and postgres are needed on PATH. Run: brew install postgresql, or:" \
      "sudo apt-get install postgresql, and add /usr/lib/postgresql/*/bin to PATH"
}

need_redis() {
  has redis-server ||
    from_cache redis has redis-server ||
    from_conda redis redis-server ||
    fail "Redis is needed. Run: brew install redis, or: sudo apt-get install redis-server"
}

# need_node MINIMUM
need_node() {
  at_least "$1" node ||
    from_cache conda at_least "$1" node ||
    from_conda conda nodejs ||
    fail "Node.js $1 or later is needed. Install it from https://nodejs.org"
}

# need_packages FOLDER: brings the folder's node_modules up to date with its lock file.
need_packages() {
  local installed=$1/node_modules/.package-lock.json
  if [[ $1/package-lock.json -nt $installed ]]; then
    # With scripts on, the root package's `prepare` would start a build inside a build.
    (cd "$1" && npm install --no-save --ignore-scripts --include=dev >&2)
    touch "$installed"
  fi
}

# Puts Biome, Vitest, Playwright and esbuild on PATH.
need_test_tools() {
  need_node 24
  need_packages tests
  PATH=$PWD/tests/node_modules/.bin:$PATH
}

need_demo_packages() {
  need_node 24
  need_packages www
}

# Puts the Python servers that the tests start on PATH, in an environment of their own.
need_python_servers() {
  local list=tests/node/real/requirements.txt venv=$cache/python
  if ! cmp -s "$list" "$venv/requirements.txt"; then
    at_least 3.11 python3 ||
      from_cache conda-python at_least 3.11 python3 ||
      from_conda conda-python python ||
      fail "Python 3.11 or later is needed. Install it from https://www.python.org"
    say "Installing $list into $venv; this takes a few minutes, once"
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$list" >&2
    cp "$list" "$venv/requirements.txt"
  fi
  PATH=$venv/bin:$PATH
}
