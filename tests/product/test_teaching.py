"""Teaching the denoiser a scanner, through the command."""

import json

import numpy as np
import pytest
from scanner_support import ball, board, errors, hills, moire, pits, pyramid, teaching_flags, view
from support import COMMAND, by_the_command, noisy_torus, run, succeed, write_obj


@pytest.mark.parametrize("way", ["pairs", "board"])
def test_teaching_cuts_the_error_on_an_unseen_shape_and_keeps_a_clean_one(tmp_path, way):
    flags, taught = teaching_flags(tmp_path, pits)[way], tmp_path / "taught.safetensors"
    report = json.loads(succeed(COMMAND, "train", *flags, "-o", taught, "--steps", 100, "--json").stdout)
    assert report["after"]["angle"] < report["before"]["angle"]
    assert report["after"]["distance"] < report["before"]["distance"]

    points, faces = view(hills, pits, seed=50)
    before = errors(hills, by_the_command(tmp_path, points, faces), faces)
    after = errors(hills, by_the_command(tmp_path, points, faces, "--dictionary", taught), faces)
    assert (after < 0.9 * before).all(), (before, after)
    clean, quads = noisy_torus(sigma=0)
    assert (by_the_command(tmp_path, clean, quads, "--dictionary", taught) == clean).all()


def refusal(tmp_path, *flags):
    done = run(COMMAND, "train", *flags, "-o", tmp_path / "taught.safetensors")
    assert done.returncode == 1 and not list(tmp_path.glob("taught*"))
    return done.stderr


@pytest.mark.parametrize(
    ("scan", "cause"),
    [
        (view(board), "no noise"),
        (view(board, moire, side=20), "teaching needs 1000"),
        (noisy_torus(), "flat board"),
        (view(pyramid, moire), "flat board"),
    ],
)
def test_what_is_no_noisy_board_is_refused_with_the_cause(tmp_path, scan, cause):
    message = refusal(tmp_path, "--noise-sample", write_obj(tmp_path / "board.obj", *scan))
    assert "board.obj" in message and cause in message


@pytest.mark.parametrize(
    ("name", "shift", "scale", "cause"),
    [("other", 0, 1, "no mesh of that name"), ("ball", 8, 1, "align them"), ("ball", 0, 0.001, "same units")],
)
def test_a_scan_without_its_model_in_place_is_refused_with_the_cause(tmp_path, name, shift, scale, cause):
    scans, models = tmp_path / "scans", tmp_path / "models"
    scans.mkdir(), models.mkdir()
    points, faces = view(ball)
    write_obj(scans / "ball.obj", *view(ball, moire))
    write_obj(models / f"{name}.obj", points * scale + np.array([0, 0, shift]), faces)
    message = refusal(tmp_path, "--pairs", scans, models)
    assert "ball.obj" in message and cause in message
