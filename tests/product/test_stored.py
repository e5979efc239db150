"""What the first release wrote still opens, and gives what it gave."""

import lzma

import numpy as np
import pytest
from stored_support import FOLDER, USES, result
from support import COMMAND, noisy_torus, obj_points, run, succeed, torus_error, write_obj


@pytest.mark.parametrize("name", USES)
def test_a_dictionary_of_version_1_gives_its_results(tmp_path, name):
    expected = np.load(FOLDER / "results.npz")[name]
    assert np.allclose(result(COMMAND, name, tmp_path), expected, rtol=0, atol=1e-4 * np.ptp(expected))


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
