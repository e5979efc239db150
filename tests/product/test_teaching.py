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


def test_python_teaches_as_the_command_does_from_folders_files_and_arrays(scanmend, tmp_path):
    scan, model = view(ball, moire, side=48), view(ball, side=52)
    for folder, mesh in ("scans", scan), ("models", model):
        (tmp_path / folder).mkdir()
        write_obj(tmp_path / folder / "ball.obj", *mesh)
    folders, own = (tmp_path / "scans", tmp_path / "models"), tmp_path / "own.safetensors"
    done = succeed(COMMAND, "train", "--pairs", *folders, "-o", own, "--steps", 1)
    expected = own.read_bytes()
    own.unlink()
    report = scanmend.teach([scan], own, models=[folders[1] / "ball.obj"], steps=1)
    assert own.read_bytes() == expected and report.summary in done.stdout + done.stderr

    write_obj(folders[0] / "other.obj", *scan)
    for scans, keywords, cause in (
        (folders[0], {"models": folders[1]}, "other.obj: .* no mesh of that name"),
        ([scan, scan], {"models": [model]}, "one model for each"),
        ([view(board, moire, side=48), scan], {}, "scan 2: it is not a scan of one flat board"),
        (scan, {"models": model, "dictionary": own}, "would overwrite an input"),
    ):
        with pytest.raises(scanmend.Error, match=cause):
            scanmend.teach(scans, own, **keywords)
    with pytest.raises(scanmend.InputError, match="a scan's name"):
        scanmend.teach(scan, folders[0] / "ball.obj", models=model)
    assert own.read_bytes() == expected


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
