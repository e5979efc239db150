"""`compare`, previews, and the command's habits."""

import json

import numpy as np
import pytest
from PIL import Image
from plyfile import PlyData
from support import COMMAND, SAMPLE, depth_scene, noisy_torus, punched_torus, run, succeed, write_obj


def test_compare_gives_the_figures_and_colours_by_distance(tmp_path):
    x, y = np.indices((11, 11)).reshape(2, -1)
    quads = [(v, v + 11, v + 12, v + 1) for v in range(110) if v % 11 < 10]
    ramp, floor = (
        write_obj(tmp_path / f"{slope}.obj", np.column_stack([x, y, slope * x]), quads) for slope in (0.1, 0)
    )
    done = succeed(COMMAND, "compare", ramp, floor, "--json", "--heatmap", tmp_path / "heat.ply")
    figures = json.loads(done.stdout)
    assert figures["a_to_b"] == pytest.approx({"mean": 0.5, "rms": 0.35**0.5, "largest": 1})
    assert figures["normal_error"] == pytest.approx(np.degrees(np.arctan(0.1))) and figures["volume_change"] is None
    heat = PlyData.read(tmp_path / "heat.ply")["vertex"]
    assert np.allclose(heat["quality"], 0.1 * x)
    assert heat["blue"][0] > heat["red"][0] and heat["red"][-1] > heat["blue"][-1]

    points, faces = noisy_torus()
    small, large = (write_obj(tmp_path / f"{scale}.obj", points * scale, faces) for scale in (1, 1.1))
    assert "(+33.100%)" in succeed(COMMAND, "compare", small, large).stdout
    assert (
        "overwrite" in run(COMMAND, "compare", tmp_path / "heat.ply", floor, "--heatmap", tmp_path / "heat.ply").stderr
    )


def test_a_preview_shows_a_rough_a_smooth_and_a_coloured_model(tmp_path):
    rough = write_obj(tmp_path / "rough.obj", *noisy_torus(130))
    succeed(COMMAND, "denoise", rough, "-o", tmp_path / "out.ply", "--preview", tmp_path / "look.png", env={})
    before, after, heat = np.split(np.asarray(Image.open(tmp_path / "look.png"), float)[56:656], 3, axis=1)
    assert all(0.2 < (panel.min(axis=2) < 250).mean() < 0.8 for panel in (before, after, heat))
    assert np.abs(np.diff(after, axis=1)).mean() < 0.5 * np.abs(np.diff(before, axis=1)).mean()
    assert np.ptp(heat, axis=2).mean() > 4 * np.ptp(after, axis=2).mean()
    refused = run(COMMAND, "denoise", SAMPLE, "-o", tmp_path / "other.ply", "--preview", tmp_path / "out.ply")
    assert "must end in .png" in refused.stderr and not (tmp_path / "other.ply").exists()


@pytest.mark.parametrize(
    "text", ["v 0 0 0", "v 0 0 0\nv 1 2 3\nv nan 0 0", "v 0 0 0\nf 1 1 1", "v 0 0 0\nv 1e99 0 0\nv 0 1 0\nf 1 2 3"]
)
def test_degenerate_models_can_be_drawn_and_compared(tmp_path, text):
    (tmp_path / "odd.obj").write_text(text + "\n")
    succeed(COMMAND, "denoise", "odd.obj", "-o", "out.obj", "--strength", 0, "--preview", "look.png", cwd=tmp_path)
    assert Image.open(tmp_path / "look.png").width == 1800
    assert (
        json.loads(succeed(COMMAND, "compare", "odd.obj", "out.obj", "--json", cwd=tmp_path).stdout)["a_to_b"][
            "largest"
        ]
        == 0
    )


def test_quiet_json_and_pipes(tmp_path):
    line = [COMMAND, "denoise", SAMPLE, "-o", tmp_path / "out.ply"]
    quiet = succeed(*line, "--quiet")
    assert quiet.stdout == quiet.stderr == ""
    assert 0 < json.loads(succeed(*line, "--json").stdout)["mean_move"] < 0.02
    failed, misused = run(*line, "--strength", 99, "--json", "-q"), run(*line, "--strenght", 1)
    assert (failed.returncode, misused.returncode) == (1, 2) and json.loads(failed.stdout)["error"] in failed.stderr
    assert "--strength" in misused.stderr and "\x1b" not in misused.stderr


@pytest.mark.parametrize("words", ["", "denoise", "batch", "batch denoise", "compare", "train", "completions"])
def test_every_help_has_an_example(words):
    assert "Example" in succeed(COMMAND, *words.split(), "--help").stdout


def test_bash_completes_flags():
    script = f"source <({COMMAND} completions bash); COMP_WORDS=(scanmend batch denoise --st); COMP_CWORD=3"
    assert succeed("bash", "-c", f"{script}; _scanmend scanmend --st denoise; echo $COMPREPLY").stdout == "--strength\n"


def test_compare_hints_at_other_units_but_not_for_a_part_of_the_model(tmp_path):
    points, faces = noisy_torus(20)
    metres, millimetres = (write_obj(tmp_path / f"{scale}.obj", points * scale, faces) for scale in (1, 1000))
    done = succeed(COMMAND, "compare", millimetres, metres, "--json")
    assert "A is 1000 times as large as B" in done.stderr and "metres in B and millimetres in A" in done.stderr
    figures = json.loads(done.stdout)
    assert figures["hint"] in done.stderr
    gaps = np.linalg.norm(1000 * points[:, None] - points, axis=2).min(axis=1)
    assert figures["a_to_b"]["mean"] == pytest.approx(gaps.mean(), rel=1e-5)
    part = write_obj(tmp_path / "part.obj", points, faces[:3])
    assert succeed(COMMAND, "compare", part, metres).stderr == ""


def test_compare_measures_in_the_up_axis_and_unit_of_the_first_file(tmp_path):
    source = write_obj(tmp_path / "a.obj", *noisy_torus(20))
    succeed(COMMAND, "convert", source, "-o", metres := tmp_path / "a.glb")
    succeed(COMMAND, "convert", metres, "-o", millimetres := tmp_path / "a.3mf")
    figures = json.loads(succeed(COMMAND, "compare", metres, millimetres, "--json").stdout)
    assert figures["a_to_b"]["largest"] < 1e-4 and "in the unit of A" in figures["hint"]


def test_a_preview_faces_a_hole_on_either_side_and_holds_all_that_was_added(tmp_path):
    points, quads = noisy_torus(sigma=0)
    for side in (0, 2.8, 0), (0, -2.8, 0), (-2.8, 0, 0), (2, 0, -0.8):
        holed = quads[np.linalg.norm(points[quads].mean(axis=1) - side, axis=1) > 0.5]
        write_obj(tmp_path / "in.obj", points, holed)
        succeed(COMMAND, "fill", "in.obj", "-o", "out.obj", "--preview", "look.png", cwd=tmp_path)
        heat = np.asarray(Image.open(tmp_path / "look.png"), int)[56:656, 1200:]
        assert (heat[..., [0, 2]].min(axis=2) > 2 * heat[..., 1]).sum() > 2500
        assert heat[[0, -1]].min() == heat[:, [0, -1]].min() == 255


@pytest.mark.parametrize("axes", [[0, 1, 2], [1, 2, 0]])
def test_a_preview_stands_a_tower_on_its_ground(tmp_path, axes):
    x, y = np.indices((21, 21)).reshape(2, -1) - 10
    quads = [(v, v + 21, v + 22, v + 1) for v in range(420) if v % 21 < 20]
    write_obj(tmp_path / "in.obj", np.column_stack([x, y, 40 * (np.hypot(x, y) < 2)])[:, axes], quads)
    succeed(COMMAND, "denoise", "in.obj", "-o", "out.obj", "--strength", 0, "--preview", "look.png", cwd=tmp_path)
    widths = (np.asarray(Image.open(tmp_path / "look.png"))[56:656, :600].min(axis=2) < 255).sum(axis=1)
    assert 0 < 3 * widths[:200].max() < widths[400:].max()


def test_python_s_info_is_the_command_s_and_finds_each_fault_among_the_polygons(scanmend, tmp_path):
    points, quads = noisy_torus(sigma=0.05)
    count, (a, b) = len(points), quads[900, :2]
    crumb, needle = [(9, 0, 0), (9, 0.1, 0), (9, 0, 0.1)], [(0, 2, 0.7), (0.01, 2.01, 0.9), (0.03, 2.02, 0.9)]
    points = np.vstack([points, crumb, 1.1 * points[[a]], np.add(needle, 0.03)])
    faces = [*quads[1:].tolist(), [count, count + 1, count + 2], [a, b, count + 3], [count + 4, count + 5, count + 6]]
    path = write_obj(tmp_path / "dirty.obj", points, faces)
    of_file, of_arrays = scanmend.info(path), scanmend.info(points, faces, no_noise=True)
    assert of_file.figures == json.loads(succeed(COMMAND, "info", path, "--json").stdout)
    assert of_file.figures["noise"] > 0 and of_arrays.figures.pop("noise") is None
    assert of_arrays.figures.items() <= of_file.figures.items() and "clean" in of_arrays.summary
    for found in of_file.faults, of_arrays.faults:
        assert found["holes"].vertices.tolist() == sorted(quads[0]) and found["holes"].edges.shape == (4, 2)
        assert found["debris"].faces.tolist() == list(range(len(faces)))[-3:]
        assert np.sort(found["non_manifold"].edges).tolist() == [sorted([a, b])]
        assert len(faces) - 1 in found["self_intersections"].faces and len(found["self_intersections"].faces) < 5
    assert scanmend.info(points, no_noise=True).figures["kind"] == "point cloud"
    assert scanmend.info_depth([[1, 0], [2, 3]], no_noise=True).figures["hole_pixels"] == 1
    with pytest.raises(scanmend.FileError, match="absent"):
        scanmend.info(tmp_path / "absent.ply")


def test_python_compares_arrays_files_and_depth_images(scanmend, tmp_path):
    points, faces = noisy_torus()
    small, large = (write_obj(tmp_path / f"{scale}.obj", points * scale, faces) for scale in (1, 1.1))
    apart = scanmend.compare((points, faces), large)
    assert apart.figures == json.loads(succeed(COMMAND, "compare", small, large, "--json").stdout)
    scanmend.compare(small, large, heatmap=tmp_path / "heat.ply")
    assert np.allclose(PlyData.read(tmp_path / "heat.ply")["vertex"]["quality"], apart.distances)
    job = scanmend.Job("compare").set_mesh(points).add_scan().set_mesh(np.add(points, 1e-3)).start()
    assert np.allclose(scanmend.Comparison.of(job).distances, 3**0.5 * 1e-3)
    assert job.figure("a_to_b.mean") == pytest.approx(3**0.5 * 1e-3)
    assert scanmend.compare_depth([[1, 2]], [[4, 0]]).figures["difference"]["largest"] == 3
    with pytest.raises(scanmend.ArgumentError, match="overwrite"):
        scanmend.compare(tmp_path / "heat.ply", large, heatmap=tmp_path / "heat.ply")


def test_python_draws_the_command_s_preview_from_arrays_and_files(scanmend, tmp_path):
    mesh, (_, depth) = punched_torus(), depth_scene()
    path, pictures = write_obj(tmp_path / "in.obj", *mesh), [tmp_path / f"{k}.png" for k in range(4)]
    succeed(COMMAND, "fill", path, "-o", tmp_path / "out.obj", "--preview", pictures[0])
    scanmend.fill_file(path, tmp_path / "out.obj", preview=pictures[1])
    scanmend.fill(*mesh, preview=pictures[2])
    assert pictures[0].read_bytes() == pictures[1].read_bytes() == pictures[2].read_bytes()
    scanmend.fill_depth(depth, preview=pictures[3])
    assert Image.open(pictures[3]).size == Image.open(pictures[0]).size
    with pytest.raises(scanmend.InputError, match="must end in"):
        scanmend.fill(*mesh, preview=path)
