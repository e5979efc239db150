"""Each documented way to get scanmend, outside the checkout. The git installs take its last commit."""

import os
import sys

import pytest
from support import ROOT, SAMPLE, built, succeed

# One folder for both git installs, so that they compile the dependencies once. Optimising would take minutes.
SHARED_BUILD = {**os.environ, "CARGO_TARGET_DIR": str(ROOT / "target/installs"), "CARGO_PROFILE_RELEASE_OPT_LEVEL": "0"}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_the_package_and_the_command(tmp_path, source):
    succeed(sys.executable, "-m", "venv", tmp_path)
    requirement = built("*.whl") if source == "wheel" else f"git+{ROOT.as_uri()}#subdirectory=plugin"
    succeed(tmp_path / "bin/pip", "install", requirement, env=SHARED_BUILD, cwd=tmp_path)
    succeed(tmp_path / "bin/scanmend", "denoise", SAMPLE, "-o", "command.ply", cwd=tmp_path)
    script = "import scanmend, sys; scanmend.denoise_file(sys.argv[1], 'python.ply')"
    succeed(tmp_path / "bin/python", "-c", script, SAMPLE, cwd=tmp_path)
    assert (tmp_path / "python.ply").read_bytes() == (tmp_path / "command.ply").read_bytes() != SAMPLE.read_bytes()
    assert list(tmp_path.glob("lib/*/site-packages/scanmend/py.typed"))


def test_cargo_installs_the_command(tmp_path):
    succeed("cargo", "install", "--locked", "--git", ROOT.as_uri(), "--root", tmp_path, env=SHARED_BUILD, cwd=tmp_path)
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
