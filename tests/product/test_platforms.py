"""What other systems do differently, played on this one."""

import errno
import os
from pathlib import Path

import pytest
from stand_ins import preloading
from support import COMMAND, noisy_torus, obj_points, run, succeed, torus_error, write_obj


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_share_that_lacks_calls_takes_a_model_but_a_failing_disk_does_not(tmp_path):
    model = write_obj(Path("a.obj"), *noisy_torus(10))
    model.write_text("mtllib a.mtl\n" + model.read_text())
    Path("a.mtl").write_text("newmtl skin\n")
    Path("nas").mkdir()
    Path("nas/a.obj").touch(0o600)
    line, environment = [COMMAND, "convert", "a.obj", "-o", "nas/a.obj"], preloading("network_share", tmp_path)
    Path("disk").mkdir()
    failure = run(*line[:-1], "disk/a.obj", env={**environment, "FAULT": str(errno.EIO)})
    assert "cannot write" in failure.stderr and os.listdir("disk") == []
    succeed(*line, env={**environment, "FAULT": str(errno.ENOTSUP)})
    assert {path.name: path.read_text() for path in Path("nas").iterdir()} == {
        name: Path(name).read_text() for name in ("a.obj", "a.mtl")
    }


def test_wildcards_that_no_shell_expanded_find_the_same_scans():
    Path("day [1]").mkdir()
    scans = [write_obj(Path(f"day [1]/{rings}.obj"), *noisy_torus(rings)) for rings in (40, 42)]
    Path("day [1]/._40.obj").write_bytes(b"\0\5\26\7")
    for name, inputs in ("listed", scans), ("matched", ["day [1]/*.obj"]):
        succeed(COMMAND, "learn", *inputs, "-o", name, "--patch-size", 3, "--atoms", 4, "--iterations", 1)
    assert Path("listed").read_bytes() == Path("matched").read_bytes()
    assert "*.ply" in run(COMMAND, "learn", "*.ply", "-o", "none").stderr


def test_a_processor_with_only_avx2_denoises_as_well():
    points, quads = noisy_torus()
    write_obj(Path("in.obj"), points, quads)
    succeed(COMMAND, "denoise", "in.obj", "-o", "widest.obj")
    succeed(COMMAND, "denoise", "in.obj", "-o", "avx2.obj", env=os.environ | {"SCANMEND_MAX_ISA": "avx2"})
    widest, avx2 = (torus_error(obj_points(Path(name))) for name in ("widest.obj", "avx2.obj"))
    assert avx2 == pytest.approx(widest, rel=0.03) and avx2 < 0.3 * torus_error(points)
