"""Dirty geometry is ordinary input, for every operation."""

import numpy as np
import pytest
from support import COMMAND, noisy_torus, obj_points, run, succeed, torus_error, write_obj

POINTS, QUADS = noisy_torus(30, 0.12)
CLOSED = np.vstack([QUADS[:, :3], QUADS[:, [0, 2, 3]]])
PUNCHED = CLOSED[~(CLOSED == 100).any(1)]
COUNT = len(POINTS)


def mixed(faces):
    return np.where(np.random.default_rng(1).random((len(faces), 1)) < 0.4, faces[:, ::-1], faces)


def soup(faces):
    return POINTS[faces.ravel()], np.arange(faces.size).reshape(-1, 3)


def beside(points, faces=()):
    return np.vstack([POINTS, points]), [*PUNCHED, *([COUNT + k for k in face] for face in faces)]


def fan(count):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    rim = np.column_stack([np.cos(angles), np.sin(angles), np.full(count, 3.0)])
    return beside([*rim, [0, 0, 3.2]], [[count, k, (k + 1) % count] for k in range(count)])


MESHES = {
    "soup": soup(PUNCHED),
    "mixed winding": (POINTS, mixed(PUNCHED)),
    "duplicate and zero-area faces": (POINTS, [*PUNCHED, *PUNCHED[:40], *PUNCHED[:9, ::-1], [1, 1, 2], [3, 3, 3]]),
    "non-manifold": (np.vstack([POINTS, 1.1 * POINTS[:1]]), [*PUNCHED, [0, 1, COUNT]]),
    "unused vertices": beside([[9, 9, 9], [0, 0, 0]]),
    "concave polygon": beside([[x, y, 3] for x, y in [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]], [range(6)]),
    "slivers": beside([[-9, 0, 3], [9, 0, 3], [0, 1e-7, 3], [0, 0, 3]], [[0, 1, 2], [1, 0, 3]]),
    "fan": fan(10_000),
    "coincident points": beside(POINTS[[7] * 1000], np.arange(999).reshape(-1, 3)),
}
PLACES = {"tiny": (1e-6, 0), "huge": (1e6, 0), "survey": (1, np.array([512_000.0, 5_612_000.0, 230.0]))}


def mend(folder, verb, points, faces, *flags):
    source = write_obj(folder / "a.obj", np.asarray(points, float), faces)
    succeed(COMMAND, verb, source, "-o", folder / "b.obj", *flags)
    return obj_points(folder / "b.obj")


def on_torus(points):
    return points[(np.abs(points[:, 2]) < 1.5) & (np.abs(np.hypot(points[:, 0], points[:, 1]) - 2) < 1.5)]


@pytest.mark.parametrize("verb", ["restore", "upsample"])
@pytest.mark.parametrize("name", MESHES)
def test_a_dirty_mesh_is_mended(tmp_path, name, verb):
    points, faces = MESHES[name]
    result = mend(tmp_path, verb, points, faces)
    assert np.isfinite(result).all() and np.abs(result).max() < 1.1 * np.abs(points).max()
    assert (tmp_path / "b.obj").read_text().count("\nf ") > len(faces)
    assert torus_error(on_torus(np.unique(result, axis=0))) < (0.8 if verb == "restore" else 1.3) * torus_error(POINTS)


def test_a_soup_and_mixed_winding_denoise_like_the_clean_mesh(tmp_path):
    clean = mend(tmp_path, "denoise", POINTS, CLOSED)
    assert torus_error(mend(tmp_path, "denoise", *soup(CLOSED))) < 1.05 * torus_error(clean[CLOSED.ravel()])
    assert torus_error(mend(tmp_path, "denoise", POINTS, mixed(CLOSED))) < 1.05 * torus_error(clean)


@pytest.mark.parametrize("verb", ["restore", "upsample", "denoise", "reconstruct"])
def test_scale_and_place_do_not_matter(tmp_path, verb):
    points, faces = (POINTS, PUNCHED) if verb in ("restore", "upsample") else (noisy_torus(60, 0.15)[0], [])
    plain = torus_error(mend(tmp_path, verb, points, faces))
    for name, (scale, shift) in PLACES.items():
        result = (mend(tmp_path, verb, points * scale + shift, faces) - shift) / scale
        assert torus_error(result) == pytest.approx(plain, rel=0.15), name


@pytest.mark.parametrize("verb", ["denoise", "upsample", "reconstruct"])
def test_a_cloud_may_have_a_thousand_copies_of_a_point_and_a_nan(tmp_path, verb):
    cloud, _ = noisy_torus(60, 0.15)
    result = mend(tmp_path, verb, [*cloud, *cloud[[7] * 1000], [np.nan] * 3], [])
    placed = result[np.isfinite(result).all(1)]
    assert len(result) - len(placed) <= 1 and torus_error(np.unique(placed, axis=0)) < 1.1 * torus_error(cloud)
    alone = write_obj(tmp_path / "alone.obj", cloud[[7] * 1000], [])
    done = run(COMMAND, verb, alone, "-o", tmp_path / "c.obj")
    assert done.returncode == 0 or (done.returncode == 1 and "alone.obj" in done.stderr)
