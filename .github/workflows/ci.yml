name: CI

on:
  push:
    branches: ["**"]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.command }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - command: .ci/run
          - command: cargo xtask install
          - command: cargo xtask wasm
          - command: cargo xtask windows
            packages: gcc-mingw-w64-x86-64-win32 wine wine64
          - command: cargo xtask arm
            packages: gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user qemu-user-binfmt
          - command: cargo xtask python-install
          - command: cargo xtask playground-test
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - if: matrix.packages
        run: sudo apt-get update -q && sudo apt-get install -y -q ${{ matrix.packages }}
      - run: ${{ matrix.command }}

  test:
    name: test on ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, ubuntu-24.04-arm, windows-latest, macos-latest]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.10"
      - run: cargo clippy --locked --package spirula-cli --all-targets -- -D warnings
      - run: cargo test --locked --no-fail-fast
      - run: cargo xtask python
      - run: cargo run --locked -- opt -O examples/lights.spv -o lights.spv
      - uses: actions/upload-artifact@v4
        with:
          name: result-${{ matrix.system }}
          path: lights.spv
          retention-days: 1

  same-bytes:
    name: the same bytes on all systems
    needs: test
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: result-*
      - run: diff --from-file=result-ubuntu-latest/lights.spv result-*/lights.spv
