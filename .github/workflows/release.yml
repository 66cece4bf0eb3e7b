# Builds the files of a release, as one artifact of the run. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        # A wheel needs the glibc that it was built with, so Linux is the oldest that is offered.
        system: [ubuntu-22.04, ubuntu-22.04-arm, windows-latest, macos-latest, macos-15-intel]
    env:
      # Users then need no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      TAG: ${{ github.ref_type == 'tag' && github.ref_name || '' }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.10"
      - run: cargo xtask archive dist ${TAG:+"$TAG"}
      - run: cargo test --locked --package spirula-cli
      - run: python -m pip wheel --no-deps --wheel-dir dist .
        env:
          MATURIN_PEP517_ARGS: ${{ runner.os == 'Linux' && '--compatibility pypi' || '' }}
      - run: cargo xtask python-install dist/*.whl
      - if: matrix.system == 'ubuntu-22.04'
        run: python -m pip install build && python -m build --sdist --outdir dist
      - uses: actions/upload-artifact@v4
        with:
          name: part-${{ matrix.system }}
          path: dist
          if-no-files-found: error
          retention-days: 1

  collect:
    needs: build
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: part-*
          merge-multiple: true
      - run: sha256sum spirula-* | tee SHA256SUMS
      - uses: actions/upload-artifact@v4
        with:
          name: spirula-release
          path: .
          if-no-files-found: error
