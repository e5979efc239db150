"""The `scanmend` command, as a user meets it."""

import contextlib
import os
import pty
import re
import signal
import subprocess
import termios

import numpy as np
import pytest
from plyfile import PlyData, PlyElement
from support import (
    COMMAND,
    ROOT,
    SAMPLE,
    by_the_command,
    noisy_torus,
    obj_points,
    run,
    succeed,
    torus_error,
    torus_normals,
    write_obj,
)


def test_the_sample_is_the_generated_one_and_its_noise_is_reported_in_one_line(tmp_path):
    succeed(ROOT / "target/release/examples/sample", tmp_path / "sample.ply")
    made, kept = (PlyData.read(path)["vertex"].data.tolist() for path in (tmp_path / "sample.ply", SAMPLE))
    assert np.allclose(made, kept, atol=1e-6)
    done = succeed(COMMAND, "denoise", SAMPLE, "-o", tmp_path / "clean.ply")
    said = re.fullmatch(r".*clean.ply: found noise of (\S+) \(.*\); vertices moved .* at most\n", done.stderr)
    assert 0.002 < float(said[1]) < 0.012
    assert done.stdout == ""


def test_the_bytes_are_the_same_at_any_thread_count_and_at_no_strength(tmp_path):
    def result(*flags):
        succeed(COMMAND, "denoise", SAMPLE, "-o", tmp_path / "out.ply", *flags)
        return (tmp_path / "out.ply").read_bytes()

    assert result("--threads", 1) == result("--threads", 3) == result() != SAMPLE.read_bytes()
    assert result("--strength", 0) == SAMPLE.read_bytes()


@pytest.mark.parametrize("form", [{"text": True}, {"byte_order": "<"}, {"byte_order": ">"}])
def test_only_positions_and_normals_change_in_a_ply(tmp_path, form):
    points, quads = noisy_torus()
    rng = np.random.default_rng(1)
    vertices = np.zeros(
        len(points), [("quality", "f8"), *((name, "f4") for name in ("x", "y", "z", "nx", "ny", "nz")), ("red", "u1")]
    )
    rough_normals = torus_normals(points) + rng.normal(size=points.shape) * 0.3
    for name, column in zip(
        vertices.dtype.names, [rng.random(len(points)), *points.T, *rough_normals.T, rng.integers(0, 256, len(points))]
    ):
        vertices[name] = column
    faces = np.array([(quad, k % 7) for k, quad in enumerate(quads)], [("vertex_indices", "i4", 4), ("group", "i2")])
    elements = [PlyElement.describe(vertices, "vertex"), PlyElement.describe(faces, "face")]
    PlyData(elements, comments=["scanned on a Tuesday"], **form).write(tmp_path / "in.ply")
    succeed(COMMAND, "denoise", tmp_path / "in.ply", "-o", tmp_path / "out.ply")

    given, result = (PlyData.read(tmp_path / name) for name in ("in.ply", "out.ply"))
    assert result.header == given.header
    assert all((result["vertex"][name] == given["vertex"][name]).all() for name in ("quality", "red"))
    assert repr(result["face"].data.tolist()) == repr(given["face"].data.tolist())
    moved, normals = (np.column_stack([result["vertex"][prefix + axis] for axis in "xyz"]) for prefix in ("", "n"))
    assert torus_error(moved) < 0.3 * torus_error(points)
    assert np.median((normals * torus_normals(moved)).sum(axis=1) / np.linalg.norm(normals, axis=1)) > 0.998


def test_only_positions_change_in_an_obj_and_seams_stay_closed(tmp_path):
    points, quads = noisy_torus()
    twins = np.vstack([points, points])
    lines = [
        "# kept",
        "mtllib absent.mtl",
        *(f"v {x:.6f} {y:.6f} {z:.6f} 0.5 0.25 1" for x, y, z in twins),
        "vt 0.5 0.5",
    ]
    for name, part in ("left", quads[:900]), ("right", quads[900:] + len(points)):
        lines += [f"g {name}", f"usemtl {name}", *("f " + " ".join(f"{v + 1}/1" for v in quad) for quad in part)]
    (tmp_path / "in.obj").write_text("\n".join(lines))
    succeed(COMMAND, "denoise", tmp_path / "in.obj", "-o", tmp_path / "out.obj")

    rest = [re.sub(r"(?m)^v \S+ \S+ \S+", "v", (tmp_path / name).read_text()) for name in ("in.obj", "out.obj")]
    assert rest[0] == rest[1]
    first, second = np.split(obj_points(tmp_path / "out.obj"), 2)
    assert (first == second).all()
    assert torus_error(first) < 0.3 * torus_error(points)


@pytest.mark.parametrize(
    ("name", "content", "flags", "words"),
    [
        ("cut.ply", SAMPLE.read_bytes()[:100_000], [], "cut.ply: "),
        ("index.obj", b"v 0 0 0\nv 1 0 0\nf 1 2 3\n", [], "index.obj: line 3"),
        ("good.ply", SAMPLE.read_bytes(), ["--view", "-1,0"], "view takes 3 finite numbers"),
        ("model.abc", b"Ogawa", [], "model.abc: Alembic is not supported"),
        ("line\nbreak.obj", b"", [], r"line\nbreak.obj: "),
        ("good.ply", SAMPLE.read_bytes(), ["--strength", "-1"], "strength must be from 0 to 10"),
        ("good.ply", SAMPLE.read_bytes(), ["--threads", "0"], "threads must be"),
        ("good.ply", SAMPLE.read_bytes(), ["--dictionary", "good.ply"], "good.ply: not a usable dictionary"),
        ("good.ply", SAMPLE.read_bytes(), ["--dictionary", "absent"], "absent: "),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_bad_input_gets_one_line_and_the_earlier_output_stays(tmp_path, name, content, flags, words):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "out.ply").write_text("earlier work")
    done = run(COMMAND, "denoise", name, "-o", "out.ply", *flags, cwd=tmp_path)
    assert done.returncode == 1 and words in done.stderr and done.stderr.count("\n") == 1, done.stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {name: content, "out.ply": b"earlier work"}


def interrupted_on_a_terminal(*arguments, cue):
    """Sends Ctrl-C once the screen shows `cue`. Returns the exit status and all that was shown."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    process = subprocess.Popen([COMMAND, *map(str, arguments)], stderr=terminal, env={**os.environ, "TERM": "xterm"})
    os.close(terminal)
    shown = b""
    while not re.search(cue, shown):
        shown += os.read(screen, 4096)
    process.send_signal(signal.SIGINT)
    with contextlib.suppress(OSError):  # how a terminal tells that the program has gone
        while more := os.read(screen, 4096):
            shown += more
    os.close(screen)
    return process.wait(60), shown.decode()


def test_a_terminal_shows_a_bar_and_ctrl_c_leaves_nothing(tmp_path):
    given = write_obj(tmp_path / "large.obj", *noisy_torus(800))
    status, shown = interrupted_on_a_terminal("denoise", given, "-o", tmp_path / "out.obj", "--threads", 1, cue=rb"\d%")
    assert status == 130 and "interrupted" in shown
    assert list(tmp_path.iterdir()) == [given]


def test_training_survives_ctrl_c_and_gives_a_dictionary_that_denoises(tmp_path):
    (tmp_path / "clean/deeper").mkdir(parents=True)
    write_obj(tmp_path / "clean/deeper/torus.obj", *noisy_torus(sigma=0))
    (tmp_path / "clean/notes.txt").write_text("not a mesh")
    dictionary = tmp_path / "mine.safetensors"
    line = ["train", tmp_path / "clean", "-o", dictionary, "--steps", 150, "--atoms", 32, "--seed", 3]
    status, _ = interrupted_on_a_terminal(*line, cue=rb"[1-9]%")
    assert status == 130 and not dictionary.exists()
    assert "going on from step" in succeed(COMMAND, *line).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["clean", "mine.safetensors"]

    points, quads = noisy_torus()
    result = by_the_command(tmp_path, points, quads, "--dictionary", dictionary)
    assert torus_error(result) < 0.6 * torus_error(points)
    assert (result != by_the_command(tmp_path, points, quads)).any()


def test_training_refuses_a_folder_without_meshes(tmp_path):
    done = run(COMMAND, "train", tmp_path, "-o", tmp_path / "mine.safetensors")
    assert done.returncode == 1 and "holds no mesh" in done.stderr
