"""What the first release wrote still opens, and gives what it gave."""

import lzma

import numpy as np
import pytest
from stored_support import FOLDER, USES, result
from support import COMMAND, noisy_torus, obj_points, run, succeed, torus_error, write_obj


def then_and_now(name, folder):
    return np.load(FOLDER / "results.npz")[name], result(COMMAND, name, folder)


@pytest.mark.parametrize("name", ["fast", "meshes", "clouds", "depth"])
def test_a_dictionary_of_version_1_gives_its_results(tmp_path, name):
    then, now = then_and_now(name, tmp_path)
    assert np.allclose(now, then, rtol=0, atol=1e-4 * np.ptp(then))


@pytest.mark.parametrize(("name", "quads"), [("holes", 0), ("upsampling", 160)])
def test_a_dictionary_of_version_1_gives_its_new_vertices_but_for_the_middles_of_quads(tmp_path, name, quads):
    then, now = then_and_now(name, tmp_path)
    gaps = np.linalg.norm(then[:, None] - now, axis=2).min(axis=1)
    assert then.shape == now.shape and (gaps > 1e-4 * np.ptp(then)).sum() <= quads
    assert torus_error(now) < 1.01 * torus_error(then)


def test_a_learned_dictionary_of_version_1_leaves_about_the_error_that_it_left(tmp_path):
    """Its patches have other members, which the k-d tree finds."""
    then, now = then_and_now("patches", tmp_path)
    assert torus_error(now) < 1.1 * torus_error(then) < 0.4 * torus_error(USES["patches"][1][0])


def test_a_dictionary_of_version_1_leaves_a_model_alone_and_refuses_what_it_has_not_learned(tmp_path):
    points, quads = noisy_torus(12, sigma=0)
    line = COMMAND, "denoise", write_obj(tmp_path / "in.obj", points, quads), "-o", tmp_path / "out.obj"
    assert "no vertex moved" in succeed(*line, "--dictionary", FOLDER / "fast.safetensors").stderr
    assert "surface need" in run(*line, "--dictionary", FOLDER / "fast.safetensors", "--surface", "hard").stderr


def test_a_checkpoint_of_version_1_goes_on_with_its_weights(tmp_path):
    (tmp_path / "shapes").mkdir()
    write_obj(tmp_path / "shapes/torus.obj", *noisy_torus(sigma=0))
    checkpoint = lzma.decompress((FOLDER.parent / "checkpoint-1.xz").read_bytes())
    (tmp_path / "own.safetensors.checkpoint").write_bytes(checkpoint)
    line = "train", "shapes", "--for", "fast", "--atoms", 16, "--steps", 300, "-o", "own.safetensors"
    assert "going on from step 105" in succeed(COMMAND, *line, cwd=tmp_path).stderr
    points, quads = noisy_torus()
    line = "denoise", write_obj(tmp_path / "in.obj", points, quads), "-o", "out.obj", "--dictionary", "own.safetensors"
    succeed(COMMAND, *line, cwd=tmp_path)
    assert torus_error(obj_points(tmp_path / "out.obj")) < 0.6 * torus_error(points)
