# Builds the packages on each system and drafts a release from them. It publishes to no registry.
# It has been linted but not run; of its builds, only Linux on x86-64 has been made.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          # Debian 12, so that the binary needs no newer glibc than that has.
          - { os: ubuntu-24.04, container: "rust:1-bookworm" }
          - { os: ubuntu-24.04-arm, container: "rust:1-bookworm" }
          - { os: macos-15 }
          - { os: macos-15-intel }
          - { os: windows-2025 }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - if: runner.os == 'Linux'
        run: |
          apt-get update && apt-get install --yes --no-install-recommends lld nginx postgresql valgrind
          rustup component add --toolchain stable llvm-tools
          MCPD_TEST_POSTGRES_BIN=/usr/lib/postgresql/15/bin cargo +stable xtask pgo
          cargo +stable xtask dist --binary target/pgo/mcpd
      - if: runner.os != 'Linux'
        run: cargo +stable xtask dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.os }}
          path: dist/*
          if-no-files-found: error

  draft:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
      # Each system has made the npm launcher, and one copy is kept.
      - run: mkdir .release && cp --update=none -- */* .release/
      - run: sha256sum -- * > ../SHA256SUMS
        working-directory: .release
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes -- .release/* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
