# The conda-forge packages that the scripts fall back on, one at a time, when PATH lacks a tool.
# For all of them at once: micromamba create -f environment.yml
name: replykeep
channels:
  - conda-forge
dependencies:
  - rust=1.96
  - rust-std-wasm32-unknown-unknown=1.96
  - nodejs=24
  - wasm-pack
  - geckodriver
  - cargo-llvm-cov
  - shellcheck
  - postgresql
  - redis-server
  - python=3.11
