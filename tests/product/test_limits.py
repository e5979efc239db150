"""Caps on memory, and Ctrl-C."""

import json
import os
import re
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from support import COMMAND, noisy_torus, run, write_obj

MEGABYTES = 150


@pytest.fixture(autouse=True)
def in_the_test_s_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_ply(path, vertices, faces):
    """All its numbers are 0, since only its size counts."""
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {vertices}\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    header += f"element face {faces}\nproperty list uchar int vertex_indices\nend_header\n"
    path.write_bytes(header.encode() + bytes(12 * vertices) + (b"\3" + bytes(12)) * faces)


def capped(*line, flag="-v"):
    script = f'ulimit {flag} {MEGABYTES}000 && exec "$@"'
    return run("bash", "-c", script, "bash", COMMAND, *line, "--threads", 2)


def assert_refused(done, name):
    assert done.returncode == 1 and re.search(rf"{name}.*needs about [\d.]+ GB .*ulimit", done.stderr), done.stderr


@pytest.mark.parametrize("flag", ["-v", "-d"])
@pytest.mark.parametrize(
    "line",
    [
        "denoise mesh.ply -o out.ply",
        "fill mesh.ply -o out.ply",
        "simplify mesh.ply -o out.ply",
        "convert mesh.ply -o out.glb",
        "info mesh.ply",
        "compare mesh.ply mesh.ply",
        "learn mesh.ply -o out.safetensors",
        "reconstruct cloud.ply -o out.ply",
        "restore depth.png -o out.png",
    ],
)
def test_work_beyond_a_cap_is_refused_with_the_file_and_the_amount(tmp_path, line, flag):
    write_ply(tmp_path / "mesh.ply", 400_000, 800_000)
    write_ply(tmp_path / "cloud.ply", 300_000, 0)
    Image.fromarray(np.ones((1200, 1200), np.uint16)).save("depth.png")
    assert_refused(capped(*line.split(), flag=flag), line.split()[1])
    assert not list(tmp_path.glob("out*"))


def test_a_file_too_large_to_read_is_refused(tmp_path):
    (tmp_path / "points.xyz").write_text("1 2 3\n" * 6_000_000)
    assert_refused(capped("convert", "points.xyz", "-o", "out.ply"), "points.xyz")


def test_a_large_file_does_not_end_a_batch_and_small_ones_still_fit(tmp_path):
    (tmp_path / "in").mkdir()
    write_ply(tmp_path / "in/large.ply", 400_000, 800_000)
    for name in "ab":
        write_obj(tmp_path / f"in/{name}.obj", *noisy_torus(12))
    done = capped("batch", "denoise", "in", "-o", "out", "--json")
    tally = json.loads(done.stdout)
    assert (done.returncode, tally["done"]) == (3, 2)
    assert re.search("large.ply: it needs about .* GB", tally["failures"][0]["error"])


def test_a_host_gets_an_error_and_goes_on(scanmend):
    script = """
import re, resource, numpy as np, scanmend
points = np.random.default_rng(0).normal(size=(1_000_000, 3))
scanmend.denoise(points[:9], strength=0, threads=2)
in_use = 1024 * int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1])
resource.setrlimit(resource.RLIMIT_AS, (in_use + 300_000_000,) * 2)
try:
    scanmend.denoise(points, threads=2)
except scanmend.Error as error:
    print(error)
"""
    site = os.path.dirname(scanmend.__path__[0])
    done = run(sys.executable, "-c", script, env={**os.environ, "PYTHONPATH": site})
    assert done.returncode == 0 and "GB more memory" in done.stdout, done.stderr


@pytest.mark.parametrize("line", ["info never.obj", "denoise never.obj -o out.obj --preview out.png"])
def test_one_signal_ends_a_step_that_cannot_look_for_it(tmp_path, line):
    os.mkfifo("never.obj")
    with (
        subprocess.Popen([COMMAND, *line.split(), "--json"], stdout=subprocess.PIPE) as process,
        open("never.obj", "w"),
    ):
        process.send_signal(signal.SIGINT)
        printed = process.communicate(timeout=60)[0]
    assert process.returncode == 130 and "interrupted" in json.loads(printed)["error"]
    assert os.listdir(tmp_path) == ["never.obj"]
