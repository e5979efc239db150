"""Each documented way to get scanmend, outside the checkout. The git installs take its last commit."""

import os
import shutil
import sys

import pytest
from support import ROOT, SAMPLE, built, succeed

UNOPTIMISED = """#!/bin/sh
case $CARGO_PKG_NAME in scanmend*) exec "$@" -Copt-level=0 -Cdebug-assertions=off ;; esac
exec "$@"
"""


@pytest.fixture(scope="module")
def quick_build(tmp_path_factory):
    """An environment in which cargo finds the dependencies compiled, and does not optimise the project's crates."""
    folder = tmp_path_factory.mktemp("build")
    (folder / "target/release").mkdir(parents=True)
    for part in ".fingerprint", "build", "deps":
        ours = shutil.ignore_patterns("scanmend*", "libscanmend*")
        shutil.copytree(ROOT / "target/release" / part, folder / "target/release" / part, ignore=ours)
    wrapper = folder / "unoptimised"
    wrapper.write_text(UNOPTIMISED)
    wrapper.chmod(0o755)
    yield {**os.environ, "CARGO_TARGET_DIR": str(folder / "target"), "RUSTC_WRAPPER": str(wrapper)}
    shutil.rmtree(folder)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_the_package_and_the_command(tmp_path, quick_build, source):
    succeed(sys.executable, "-m", "venv", tmp_path)
    requirement = built("*.whl") if source == "wheel" else f"git+{ROOT.as_uri()}#subdirectory=plugin"
    succeed(tmp_path / "bin/pip", "install", requirement, env=quick_build, cwd=tmp_path)
    succeed(tmp_path / "bin/scanmend", "denoise", SAMPLE, "-o", "command.ply", cwd=tmp_path)
    script = "import scanmend, sys; scanmend.denoise_file(sys.argv[1], 'python.ply')"
    succeed(tmp_path / "bin/python", "-c", script, SAMPLE, cwd=tmp_path)
    assert (tmp_path / "python.ply").read_bytes() == (tmp_path / "command.ply").read_bytes() != SAMPLE.read_bytes()
    assert list(tmp_path.glob("lib/*/site-packages/scanmend/py.typed"))


def test_cargo_installs_the_command(tmp_path, quick_build):
    succeed("cargo", "install", "--locked", "--git", ROOT.as_uri(), "--root", tmp_path, env=quick_build, cwd=tmp_path)
    assert "found noise" in succeed(tmp_path / "bin/scanmend", "denoise", SAMPLE, "-o", tmp_path / "out.ply").stderr


@pytest.mark.parametrize("compiler", [["cc", "-std=c99"], ["c++", "-x", "c++"]])
def test_the_c_example_builds_against_the_header_and_denoises(tmp_path, compiler):
    folder = ROOT / "target/release"
    source = ["-Wall", "-Wextra", "-Werror", "-I", ROOT / "plugin/include", ROOT / "plugin/examples/denoise.c"]
    succeed(
        *compiler, *source, "-L", folder, f"-Wl,-rpath,{folder}", "-lscanmend_plugin", "-lm", "-o", tmp_path / "example"
    )
    heights = dict(line.split() for line in succeed(tmp_path / "example").stdout.splitlines())
    assert float(heights["after"]) < 0.3 * float(heights["before"])
