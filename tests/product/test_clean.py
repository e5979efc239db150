"""Repairing and cleaning through the command and Python, with the file's other values."""

import json

import numpy as np
import pytest
from support import COMMAND, is_closed, noisy_torus, obj_faces, obj_points, punched_torus, run, succeed, write_obj

TETRAHEDRON = np.array([[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]])


def with_floater(points, quads):
    """The floater comes first, so that all else must be renumbered."""
    tips = 0.1 * np.vstack([np.zeros(3), np.eye(3)])
    return np.vstack([tips, points]), TETRAHEDRON.tolist() + (quads + 4).tolist()


def info(path):
    return json.loads(succeed(COMMAND, "info", path, "--no-noise", "--json").stdout)


def test_repair_drops_debris_and_keeps_quads_with_their_uvs(tmp_path):
    points, quads = noisy_torus()
    given, faces = with_floater(points, quads)
    faces[10] = faces[10][::-1]
    lines = [f"v {x!r} {y!r} {z!r}\nvt {x!r} {y!r}" for x, y, z in given.tolist()]
    lines += ["f " + " ".join(f"{v + 1}/{v + 1}" for v in face) for face in [*faces, faces[20]]]
    (tmp_path / "a.obj").write_text("\n".join(lines) + "\n")
    succeed(COMMAND, "repair", tmp_path / "a.obj", "-o", tmp_path / "b.obj")

    result, rows = obj_points(tmp_path / "b.obj"), [line.split() for line in (tmp_path / "b.obj").open()]
    assert np.array_equal(result, points) and is_closed(obj_faces(tmp_path / "b.obj"))
    assert [sorted(face) for face in obj_faces(tmp_path / "b.obj")] == np.sort(quads).tolist()
    uvs = np.array([row[1:3] for row in rows if row[:1] == ["vt"]], float)
    vertex, uv = np.array([corner.split("/")[:2] for row in rows if row[:1] == ["f"] for corner in row[1:]], int).T - 1
    assert np.array_equal(uvs[uv], result[vertex, :2])


def test_info_names_the_step_that_makes_a_scan_printable(tmp_path):
    source = write_obj(tmp_path / "a.obj", *with_floater(*punched_torus(sigma=0.1)))
    before = info(source)
    assert [before[name] for name in ("debris", "holes", "watertight", "printable")] == [1, 2, False, False]
    assert "clean --solid" in before["next"]
    succeed(COMMAND, "clean", source, "-o", tmp_path / "b.stl", "--solid", "--faces", 2000)
    after = info(tmp_path / "b.stl")
    assert [after[name] for name in ("parts", "self_intersections", "printable", "next")] == [1, 0, True, None]
    assert after["triangles"] <= 2000


def test_a_solid_that_cannot_be_made_fails_and_writes_nothing(tmp_path):
    source = write_obj(tmp_path / "a.obj", np.outer(np.arange(3.0), [1, 0, 0]), [[0, 1, 2]])
    done = run(COMMAND, "clean", source, "-o", tmp_path / "b.stl", "--solid")
    assert done.returncode == 1 and "no solid can be made" in done.stderr and not (tmp_path / "b.stl").exists()


def test_python_says_where_each_vertex_came_from(scanmend):
    points, quads = noisy_torus()
    result = scanmend.repair(*with_floater(points, quads))
    assert result.source_vertices.tolist() == list(range(4, len(points) + 4))
    assert np.array_equal(result.faces, quads) and "1 loose part" in result.report.summary
    with pytest.raises(scanmend.Error, match="whole mesh"):
        scanmend.clean(points, quads, solid=True, weights=(points[:, 0] > 0).astype(float))
