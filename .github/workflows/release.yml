name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, os: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { platform: macos-arm64, os: macos-latest, target: aarch64-apple-darwin }
          - { platform: macos-x64, os: macos-15-intel, target: x86_64-apple-darwin }
          - { platform: windows-x64, os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      SCANMEND_PLATFORM: ${{ matrix.platform }}
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup update stable && rustup target add ${{ matrix.target }}
      - if: matrix.platform == 'linux-x64'
        run: pipx install cargo-zigbuild==0.24.1 && pipx install ziglang==0.15.2 && ln -s "$(command -v python-zig)" "$HOME/.cargo/bin/zig"
      - run: python plugin/tools/package.py
      - name: Denoise the sample with the wheel
        run: |
          pip install dist/*.whl
          scanmend denoise docs/sample.ply -o command.ply
          python -c "import scanmend; scanmend.denoise_file('docs/sample.ply', 'python.ply')"
          cmp command.ply python.ply
      - if: matrix.platform == 'linux-x64'
        name: Load the wheel on glibc 2.28
        run: |
          docker run --rm --volume "$PWD:/project:ro" quay.io/pypa/manylinux_2_28_x86_64 bash -c '
            python3.11 -m pip install /project/dist/*.whl &&
            python3.11 -c "import scanmend; scanmend.denoise_file(\"/project/docs/sample.ply\", \"/tmp/out.ply\")"'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist

  draft:
    if: startsWith(github.ref, 'refs/tags/')
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY" --title "$GITHUB_REF_NAME" --notes ""
        env:
          GH_TOKEN: ${{ github.token }}
