# A tag vX.Y.Z publishes a release. A run started by hand builds and tests the same, and publishes nothing.
# The steps are scripts in .ci/release. Values reach them through the environment, never by expansion inside `run`.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
  workflow_dispatch:

permissions: {}

concurrency: release-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  version:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      contents: read
    outputs:
      image: ${{ steps.names.outputs.image }}
      rust: ${{ steps.names.outputs.rust }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: .ci/release/check-version "$TAG"
        env:
          TAG: ${{ github.ref_type == 'tag' && github.ref_name || '' }}
      - name: Name the image and the compiler
        id: names
        run: |
          echo "image=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_OUTPUT"
          sed -n 's/^rust-version = "\([0-9.]*\)"$/rust=\1/p' Cargo.toml >>"$GITHUB_OUTPUT"

  check:
    needs: version
    runs-on: ubuntu-24.04
    # .ci/install needs Debian. The tests' servers need something to reap them, and Chromium needs shared memory.
    container:
      image: rust:${{ needs.version.outputs.rust }}-bookworm
      options: --init --shm-size 2g
      volumes:
        - /usr/local/lib/android:/unused/android
        - /usr/share/dotnet:/unused/dotnet
    timeout-minutes: 180
    permissions:
      contents: read
    env:
      # It saves disk, and nothing is built twice.
      CARGO_INCREMENTAL: "0"
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # The checkout belongs to the runner's user, and the container runs as root.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - name: Make room for the builds and tools, by deleting the runner's Android and .NET kits
        run: find /unused -mindepth 2 -delete
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with:
          init-shell: none
      - run: bash .ci/run

  archive:
    name: archive (${{ matrix.target }})
    needs: version
    strategy:
      matrix:
        # Linux builds in Debian 12, for glibc 2.36. Ubuntu 24.04 has 2.39, and the 22.04 runners end in April 2027.
        include:
          - target: x86_64-unknown-linux-gnu
            runner: ubuntu-24.04
            container: rust:${{ needs.version.outputs.rust }}-bookworm
          - target: aarch64-unknown-linux-gnu
            runner: ubuntu-24.04-arm
            container: rust:${{ needs.version.outputs.rust }}-bookworm
          - target: aarch64-apple-darwin
            runner: macos-15
            container: ""
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 120
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - if: runner.os == 'Linux'
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - if: runner.os == 'macOS'
        run: rustup toolchain install "$RUST" --profile minimal --no-self-update && rustup default "$RUST"
        env:
          RUST: ${{ needs.version.outputs.rust }}
      - run: .ci/release/archive dist
      - run: .ci/release/smoke dist/fieldwarden-*-"$TARGET".tar.gz
        env:
          TARGET: ${{ matrix.target }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: files-${{ matrix.target }}
          path: dist
          if-no-files-found: error
          retention-days: 7

  image:
    needs: version
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: .ci/release/image "$IMAGE" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" dist
        env:
          IMAGE: ${{ needs.version.outputs.image }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: image-${{ matrix.runner }}
          path: dist
          if-no-files-found: error
          retention-days: 7

  chart:
    needs: version
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: .ci/release/chart "$IMAGE" dist
        env:
          IMAGE: ${{ needs.version.outputs.image }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: files-chart
          path: dist
          if-no-files-found: error
          retention-days: 7

  # Only the jobs from here on can write. Each waits for the one before, and what cannot be taken back comes last.
  publish-registry:
    if: github.event_name == 'push'
    needs: [version, check, archive, image, chart]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
      packages: write
    env:
      IMAGE: ${{ needs.version.outputs.image }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: "{image-*,files-chart}"
          merge-multiple: true
          path: dist
      - name: Log in
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
        env:
          TOKEN: ${{ github.token }}
      - run: .ci/release/push-image "$IMAGE" dist
      - run: helm push dist/fieldwarden-*.tgz "oci://$IMAGE/charts"

  publish-release:
    needs: [version, publish-registry]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: files-*
          merge-multiple: true
          path: dist
      - run: .ci/release/checksums dist
      - run: .ci/release/github-release "$IMAGE" dist
        env:
          IMAGE: ${{ needs.version.outputs.image }}
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}

  publish-go:
    needs: publish-release
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: true
      - run: .ci/release/go-tags origin
