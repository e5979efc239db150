"""Learned dictionaries, and the local and global methods on meshes."""

import json

import numpy as np
import pytest
from depth_support import mended, noisy, rms, room, write_pfm
from PIL import Image
from support import COMMAND, by_the_command, noisy_torus, run, succeed, torus_error, write_obj


@pytest.mark.parametrize(("flags", "share"), [("local", 0.55), ("global", 0.75), ("local --preset paper", 1)])
def test_a_closed_shape_is_denoised_all_round_at_any_thread_count(tmp_path, flags, share):
    points, quads = noisy_torus()
    one, three = (by_the_command(tmp_path, points, quads, "--method", *flags.split(), "--threads", n) for n in (1, 3))
    assert torus_error(one) < share * torus_error(points)
    assert (one != points).any(axis=1).mean() > 0.97
    assert (one == three).all()


def test_one_view_leaves_hidden_vertices(tmp_path):
    points, quads = noisy_torus()
    result = by_the_command(tmp_path, points, quads, "--method", "global", "--view", "0,0,-1")
    seen, hidden = points[:, 2] > 0.5, points[:, 2] < -0.3
    assert (result == points)[hidden].all()
    assert np.allclose(result[seen, :2], points[seen, :2])
    assert torus_error(result[seen]) < 0.75 * torus_error(points[seen])


@pytest.mark.parametrize(
    "setting",
    ["patch-size 5", "atoms 20", "penalty 20", "sparsity 1", "tolerance 2", "power 1.5", "resolution 1.5", "rounds 1"],
)
def test_each_setting_changes_the_result_and_still_denoises(tmp_path, setting):
    points, quads = noisy_torus(72, 0.05)
    usual = by_the_command(tmp_path, points, quads, "--method", "local")
    result = by_the_command(tmp_path, points, quads, "--method", "local", *f"--{setting}".split())
    assert 0.15 < rms(result - usual) / rms(usual - points) < 0.8
    assert torus_error(result) < 0.65 * torus_error(points)


def test_a_dictionary_is_learned_from_a_set_drawn_and_used(tmp_path):
    image = noisy(room(), 3)
    scans = write_obj(tmp_path / "torus.obj", *noisy_torus()), write_pfm(tmp_path / "room.pfm", image)
    learned, atlas = tmp_path / "mine.safetensors", tmp_path / "atoms.png"
    done = succeed(COMMAND, "learn", *scans, "-o", learned, "--atlas", atlas, "--patch-size", 8, "--atoms", 36)
    objectives = [float(line.split()[-1]) for line in done.stderr.splitlines() if line.startswith("iteration")]
    assert objectives[-1] < objectives[0]
    assert Image.open(atlas).size == (6 * 34 + 2,) * 2
    header = json.loads(learned.read_bytes()[8 : 8 + int.from_bytes(learned.read_bytes()[:8], "little")])
    assert header["atoms"]["shape"] == [36, 64]
    start, end = header["atoms"]["data_offsets"]
    body = learned.read_bytes()[8 + int.from_bytes(learned.read_bytes()[:8], "little") :]
    atoms = np.frombuffer(body[start:end], "<f2").reshape(36, 8, 8).astype(float)
    drawn = tiles_of(atlas, 32)[:, ::4, ::4]
    assert np.allclose(drawn, atoms / abs(atoms).max(axis=(1, 2), keepdims=True), atol=0.01)
    assert rms(mended(tmp_path, "denoise", image, "--method", "global", "--dictionary", learned)[0] - room()) < 1.8

    line = COMMAND, "denoise", scans[1], "-o", tmp_path / "no.pfm", "--dictionary", learned
    assert "its purpose is" in run(*line).stderr
    learned.write_bytes(learned.read_bytes()[:-9])
    assert "damaged" in run(*line, "--method", "global").stderr
    assert not (tmp_path / "no.pfm").exists()


def tiles_of(atlas, side):
    """The atoms' heights, row by row, without the black tiles that complete the last row."""
    grey = np.asarray(Image.open(atlas), float)[2:, 2:, 0]
    rows = grey.reshape(len(grey) // (side + 2), side + 2, -1, side + 2).swapaxes(1, 2)
    assert not rows[..., side:].any() and not rows[..., side:, :].any()
    tiles = rows[..., :side, :side].reshape(-1, side, side)
    return (tiles[tiles.any(axis=(1, 2))] - 128) / 127


@pytest.mark.parametrize(("name", "side"), [("meshes", 33), ("depth", 32)])
def test_a_built_in_dictionary_is_drawn_as_distinct_atoms_at_full_contrast(tmp_path, name, side):
    succeed(COMMAND, "learn", "--dictionary", name, "--atlas", tmp_path / "atoms.png")
    tiles = tiles_of(tmp_path / "atoms.png", side)
    assert len(np.unique(tiles, axis=0)) > 0.95 * len(tiles) > 40
    assert np.mean(abs(tiles).max(axis=(1, 2)) == 1) > 0.95


def test_learning_never_writes_over_a_scan(tmp_path):
    first, second = (write_obj(tmp_path / name, *noisy_torus(40)) for name in ("a.obj", "b.obj"))
    assert run(COMMAND, "learn", "-o", first, second).returncode != 0
    assert first.read_bytes() == second.read_bytes()
