# Tests each change on the three systems. For a tag such as v0.2.0, it then drafts a release with
# an archive and a wheel for each system, and their checksums.
name: ci

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: "22"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy
      - run: cargo clippy --workspace --all-targets --locked -- -D warnings
      - run: cargo test --workspace --locked --no-fail-fast

  build:
    if: github.ref_type == 'tag'
    needs: test
    strategy:
      matrix:
        include:
          # Linked by zig, the program runs with any glibc from 2.17 on.
          - os: ubuntu-24.04
            target: x86_64-unknown-linux-gnu
            options: --zig --compatibility manylinux2014
          - os: ubuntu-24.04-arm
            target: aarch64-unknown-linux-gnu
            options: --zig --compatibility manylinux2014
          - os: macos-15
            target: aarch64-apple-darwin
          - os: macos-15
            target: x86_64-apple-darwin
          # With its C library linked in, it needs no Visual C++ runtime.
          - os: windows-2025
            target: x86_64-pc-windows-msvc
            rustflags: -C target-feature=+crt-static
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
      RUSTFLAGS: ${{ matrix.rustflags }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - name: Check that the tag is the version
        run: test "v$(cargo pkgid --package skillpkg | sed 's/.*[@#]//')" = "$GITHUB_REF_NAME"
      - name: Build the wheel
        run: |
          python -m pip install 'maturin>=1.9,<2' ziglang==0.15.2
          maturin build --release --target "$TARGET" --out dist ${{ matrix.options }}
      - name: Put the wheel's program into an archive
        run: |
          name="skillpkg-$GITHUB_REF_NAME-$TARGET"
          python -m zipfile --extract dist/*.whl wheel
          mv wheel/*.data/scripts "$name"
          chmod +x "$name"/*
          cp README.md "$name"
          if [ "$RUNNER_OS" = Windows ]; then
            python -m zipfile --create "dist/$name.zip" "$name"
          else
            tar -czf "dist/$name.tar.gz" "$name"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum skillpkg-* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
