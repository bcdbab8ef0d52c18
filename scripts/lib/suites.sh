# The suites of scripts/test, in the order that they run. To add one, name it here and write its
# `suite_` function, which sets up what it needs and hands its arguments to its runner.

suites=(
  lint rust sim model wasm firefox js types server checker scale real backends e2e browser-faults
  kill webkit size packaging
)

suite_lint() {
  need_rust_linters
  need_test_tools
  need_shellcheck
  need_demo_packages
  need_packages bench
  cargo fmt --check
  cargo clippy --locked --all-targets -- -D warnings
  # "All targets" leaves out a test that has `test = false`.
  cargo clippy --locked --test sim -- -D warnings
  cargo clippy --locked --all-targets --target "$wasm_target" -- -D warnings
  cargo fmt --check --manifest-path fuzz/Cargo.toml
  # Naming no library for libFuzzer spares its C++ build, which a check has no use for.
  CUSTOM_LIBFUZZER_PATH=$PWD/libnone.a cargo clippy --manifest-path fuzz/Cargo.toml -- -D warnings
  biome check --error-on-warnings "$@"
  shellcheck --external-sources --check-sourced --source-path=SCRIPTDIR \
    scripts/api-report scripts/bench scripts/build scripts/demo scripts/fuzz scripts/mutants \
    scripts/test .ci/run
  # The build type-checks js/, and makes the declarations that the rest is checked against.
  scripts/build
  node_modules/.bin/tsc --project www --noEmit
  node_modules/.bin/tsc --project bench --noEmit
}

# Not in the list above, as it only repeats others: those that need no browser, database or seeds.
suite_quick() {
  (($# == 0)) || fail "'quick' takes no arguments. Give them to 'rust' or 'js'."
  # Subshells, so that each starts with the user's PATH.
  (suite_lint "$@")
  (suite_types "$@")
  (suite_rust --quiet)
  (suite_js --coverage.enabled=false)
}

# Here and in `js`, arguments usually pick a few tests, so coverage is judged only without any.
suite_rust() {
  local types_before
  types_before=$(checksum js/generated)
  if (($#)); then
    need_rust
    cargo test --locked "$@"
  else
    need_cargo_tool cargo-llvm-cov
    # The setting lets it fetch rustup's llvm-tools without stopping to ask.
    CARGO_LLVM_COV_SETUP=yes cargo llvm-cov --locked --fail-under-lines 80
  fi
  [[ $(checksum js/generated) == "$types_before" ]] ||
    fail "js/generated did not match the Rust types. It does now: commit the change."
}

suite_model() {
  need_rust
  cargo test --locked --test model -- --ignored --nocapture "$@"
}

# test_wasm BROWSER_FLAG DRIVER_FLAG DRIVER [ARGUMENT...]
test_wasm() {
  need_cargo_tool wasm-pack
  need_wasm_bindgen
  # wasm-pack builds with the dev profile and then with the test one. Alike, they are one build.
  CARGO_PROFILE_TEST_OPT_LEVEL=0 wasm-pack test --headless "${@:1:3}" --mode no-install \
    -- --test wasm "${@:4}"
}

suite_sim() {
  need_rust
  cargo test --locked --profile sim --test sim -- --nocapture --test-threads 1 "$@"
}

suite_wasm() {
  need_chromedriver
  test_wasm --chrome --chromedriver "$CHROMEDRIVER" "$@"
}

suite_firefox() {
  need_geckodriver
  test_wasm --firefox --geckodriver "$GECKODRIVER" "$@"
  (($# == 0)) || return 0
  scripts/build
  need_demo_packages
  need_test_tools
  GECKODRIVER=$GECKODRIVER playwright test --config tests/playwright.config.ts --project=firefox
}

suite_js() {
  # For the tests that start a process, since the user's Node may be older than Vitest's.
  export REPLYKEEP_USER_PATH=$PATH
  scripts/build
  need_test_tools
  need_demo_packages
  (($#)) || set -- --coverage
  vitest run --config tests/vitest.config.ts "$@"
}

suite_types() {
  scripts/build
  need_test_tools
  node_modules/.bin/tsc --project tests/node/types "$@"
}

suite_server() {
  need_demo_packages
  need_postgres
  need_redis
  npm --prefix www test -- "$@"
}

suite_checker() {
  scripts/build
  need_test_tools
  need_demo_packages
  need_postgres
  need_redis
  node --test --test-concurrency=2 "$@" 'tests/node/checker/*.test.ts'
}

suite_scale() {
  scripts/build
  need_demo_packages
  need_postgres
  need_redis
  node --test "$@" 'tests/node/scale/*.test.ts'
}

# An argument picks the test files whose names begin with it. Any others go to Node.
suite_real() {
  scripts/build
  need_test_tools
  need_packages tests/node/real/servers
  need_python_servers
  node --test --test-concurrency=2 --test-force-exit "${@:2}" "tests/node/real/${1:-}*.test.ts"
  (($# == 0)) || return 0
  need_demo_packages
  need_chromium
  playwright test --config tests/playwright.config.ts --project=real
}

suite_backends() {
  test_package_in_chromium --project=backends "$@"
}

suite_e2e() {
  build_demo
  need_test_tools
  need_chromium
  playwright test --config tests/playwright.config.ts --project=e2e "$@"
}

test_package_in_chromium() {
  scripts/build
  need_demo_packages
  need_test_tools
  need_chromium
  playwright test --config tests/playwright.config.ts "$@"
}

suite_browser-faults() {
  test_package_in_chromium --project=browser-faults "$@"
}

suite_kill() {
  test_package_in_chromium --project=kill "$@"
}

suite_webkit() {
  need_webkitdriver
  scripts/build
  need_demo_packages
  need_test_tools
  "$XVFB_RUN" --auto-servernum playwright test --config tests/playwright.config.ts \
    --project=webkit "$@"
}

suite_size() {
  scripts/build
  need_test_tools
  local limit=230000 wasm js
  wasm=$(gzip -9 <dist/wasm/replykeep_bg.wasm | wc -c)
  js=$(esbuild dist/index.js --bundle --minify --format=esm "$@" | gzip -9 | wc -c)
  printf 'Gzipped bytes: %d of WASM + %d of JS = %d (limit %d)\n' \
    "$wasm" "$js" $((wasm + js)) "$limit"
  ((wasm + js <= limit)) || fail "The download is $((wasm + js - limit)) bytes over its limit."
}

suite_packaging() {
  need_node 20
  # Users install with their own Node, which may be older than the one that runs the tests.
  export REPLYKEEP_USER_PATH=$PATH
  REPLYKEEP_SCRATCH=$(mktemp -d)
  export REPLYKEEP_SCRATCH
  trap 'rm -rf "$REPLYKEEP_SCRATCH"' EXIT
  npm pack --loglevel warn --pack-destination "$REPLYKEEP_SCRATCH"
  need_demo_packages
  need_test_tools
  need_chromium
  playwright test --config tests/playwright.config.ts --project=install --project=packaging "$@"
}
