"""Each operation and kind of scan, through Python, the command, the harness and batches."""

import json
import pickle

import numpy as np
import pytest
from library import rows
from PIL import Image
from support import (
    COMMAND,
    ROOT,
    by_the_command,
    depth_scene,
    is_closed,
    noisy_torus,
    obj_faces,
    obj_points,
    punched_torus,
    run,
    succeed,
    torus_cloud,
    torus_error,
    torus_normals,
    write_obj,
)

POINTS, QUADS = punched_torus()
CAMERA = (60.0, 60.0, 31.5, 23.5)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["fill", "restore", "upsample", "reconstruct", "clean", "simplify"])
def test_python_the_command_and_the_harness_agree(scanmend, tmp_path, name):
    mesh = (torus_cloud(), []) if name == "reconstruct" else (POINTS, QUADS)
    vertices, faces = getattr(scanmend, name)(*mesh[: 1 if name == "reconstruct" else 2])
    assert np.allclose(vertices, by_the_command(tmp_path, *mesh, operation=name), rtol=0, atol=1e-9)
    assert [list(face) for face in faces] == obj_faces(tmp_path / "result.obj")
    getattr(scanmend, f"{name}_file")("given.obj", "python.obj")
    assert (tmp_path / "python.obj").read_bytes() == (tmp_path / "result.obj").read_bytes()
    harness, library = ROOT / "target/release/examples/harness", ROOT / "target/release/libscanmend_plugin.so"
    if name == "upsample":
        # The harness passes triangles, which are divided otherwise than quads.
        triangles = QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
        write_obj(tmp_path / "given.obj", POINTS, triangles)
        vertices, _ = scanmend.upsample(POINTS, triangles)
    succeed(harness, library, name, "given.obj", "harness.obj")
    assert np.allclose(obj_points(tmp_path / "harness.obj"), vertices, rtol=0, atol=1e-9)


def test_a_result_keeps_the_form_of_the_faces_and_carries_values(scanmend):
    result = scanmend.fill(POINTS, QUADS)
    assert (
        result.faces[: len(QUADS)] == QUADS.tolist() and is_closed(result.faces) and "2 holes" in result.report.summary
    )
    assert result.new_faces.tolist() == list(range(len(QUADS), len(result.faces)))
    centres = np.array([result.vertices[face].mean(axis=0) for face in result.faces])
    assert np.linalg.norm(POINTS[QUADS].mean(axis=1)[result.source_faces] - centres, axis=1).max() < 1
    assert np.linalg.norm(POINTS[result.source_vertices] - result.vertices, axis=1).max() < 1
    colours = result.carry_vertices((POINTS * 40 + 128).astype(np.uint8))
    assert colours.dtype == np.uint8 and np.abs((colours - 128.0) / 40 - result.vertices).max() < 0.6
    uv = result.carry_corners(POINTS[QUADS.ravel(), :2])
    assert np.abs(uv - result.vertices[np.concatenate(result.faces), :2]).max() < 0.6
    with pytest.raises(scanmend.ArgumentError, match=f"the input has {QUADS.size}"):
        result.carry_corners(POINTS)
    assert pickle.loads(pickle.dumps(result))[1] == result.faces

    triangles = QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    assert scanmend.fill(POINTS, triangles).faces.shape == result.triangles.shape
    assert scanmend.fill(POINTS, scanmend.Polygons(QUADS.ravel(), np.full(len(QUADS), 4))).faces.sizes[-1] == 3
    assert (scanmend.fill(POINTS, QUADS, max_size=0.01).faces == QUADS).all()


def test_a_cloud_gives_normals_and_on_request_which_points_were_kept(scanmend):
    points = torus_cloud(strays=12)
    smooth, normals = scanmend.denoise(points[12:], normals=True)
    assert torus_error(smooth) < 0.6 * torus_error(points[12:])
    assert np.median((normals * torus_normals(smooth)).sum(axis=1)) > 0.99
    result = scanmend.run("denoise", points, remove_outliers=True)
    assert result.source_vertices[0] >= 12 and result.faces.shape == (0, 3)


def test_depth_images_are_arrays_and_become_meshes(scanmend):
    truth, noisy = depth_scene()
    restored = scanmend.restore_depth(noisy)
    assert restored.dtype == np.float32 and np.abs(restored - truth).mean() < 1.2
    assert ((scanmend.denoise_depth(noisy) == 0) == (noisy == 0)).all()
    assert (np.isnan(scanmend.denoise_depth(np.where(noisy, noisy, np.nan))) == (noisy == 0)).all()
    assert (scanmend.fill_depth(noisy)[noisy > 0] == noisy[noisy > 0]).all()
    assert scanmend.upsample_depth(restored, factor=3).shape == (144, 192)
    with pytest.raises(scanmend.ArgumentError, match="rows, columns"):
        scanmend.restore_depth(np.ones((8, 8, 3)))

    vertices, triangles = scanmend.depth_to_mesh(truth, CAMERA, depth_unit=0.001)
    assert np.allclose(np.abs(vertices[:, 2]), truth.ravel() / 1000) and len(triangles) == 2 * 47 * 63
    Image.fromarray(truth.astype(np.float32)).save("truth.tif")
    scanmend.convert("truth.tif", "truth.ply", intrinsics=CAMERA, depth_unit=0.001)
    succeed(COMMAND, "convert", "truth.tif", "-o", "same.ply", "--intrinsics", "60,60,31.5,23.5", "--depth-unit", 0.001)
    assert json.loads(succeed(COMMAND, "compare", "truth.ply", "same.ply", "--json").stdout)["a_to_b"]["largest"] == 0


def test_a_range_scan_keeps_its_grid(scanmend):
    _, noisy = depth_scene()
    y, x = np.nonzero(noisy)
    grid = np.full(noisy.shape, -1)
    grid[y, x] = np.arange(len(x))
    result = scanmend.fill(np.column_stack([x, y, noisy[y, x] / 20]), grid=grid)
    assert (result.grid[y, x] == grid[y, x]).all() and result.grid.min() >= 0 and len(result.vertices) == noisy.size


def test_learning_from_arrays_equals_learning_from_their_file(scanmend, tmp_path):
    mesh = noisy_torus()
    scanmend.learn(mesh, "arrays.safetensors", atoms=32, atlas="arrays.png")
    scanmend.learn([write_obj(tmp_path / "scan.obj", *mesh)], "file.safetensors", atoms=32)
    succeed(COMMAND, "learn", "scan.obj", "-o", "command.safetensors", "--atoms", 32)
    assert len({path.read_bytes() for path in tmp_path.glob("*.safetensors")}) == 1
    scanmend.atlas("file.png", "file.safetensors")
    scanmend.atlas("built_in.png")
    assert Image.open("arrays.png").size == Image.open("file.png").size != Image.open("built_in.png").size


def test_flags_and_recipe_keys_of_every_kind_mean_the_same(scanmend, tmp_path):
    (tmp_path / "in").mkdir()
    write_obj(tmp_path / "in/scan.obj", POINTS, QUADS)
    flags = [
        "--view",
        "-1,0,0",
        "--all",
        "--group",
        "patch",
        "--max-size",
        "9",
        "--strength",
        "0",
        "--method",
        "global",
    ]
    succeed(COMMAND, "batch", "restore", "in", "-o", "out", *flags)
    assert "\ng patch\n" in (tmp_path / "out/scan.obj").read_text()
    recipe = '[[step]]\noperation = "restore"\nview = [-1, 0, 0]\nall = true\nnormals = false\ngroup = "patch"\n'
    (tmp_path / "steps.toml").write_text(recipe + 'max-size = 9\nstrength = 0\nmethod = "global"\n')
    keywords = {"view": np.array([-1, 0, 0]), "all": True, "group": "patch", "max_size": 9, "method": "global"}
    assert scanmend.batch(None, "in", "out", recipe="steps.toml").skipped == 1
    assert scanmend.batch("restore", "in", "out", strength=0, **keywords).skipped == 1
    for line, words in ("strength = true", "strength takes a number"), ('method = "best"', "one of: auto, trained"):
        (tmp_path / "steps.toml").write_text(recipe + line)
        assert words in run(COMMAND, "batch", "--recipe", "steps.toml", "in", "-o", "out").stderr


def test_a_recipe_goes_on_from_new_faces_and_reports_its_holes(tmp_path):
    (tmp_path / "in").mkdir()
    points, quads = punched_torus(0.1)
    write_obj(tmp_path / "in/scan.obj", points, quads)
    (tmp_path / "steps.toml").write_text(
        "".join(f'[[step]]\noperation = "{name}"\n' for name in ("fill", "denoise", "upsample"))
    )
    succeed(COMMAND, "batch", "--recipe", "steps.toml", "in", "-o", "out")
    (row,), result = rows(tmp_path / "out"), tmp_path / "out/scan.obj"
    assert is_closed(obj_faces(result)) and torus_error(obj_points(result)) < 0.6 * torus_error(points)
    assert (row["holes_filled"], row["holes_left"], row["vertices"]) == (2, 0, len(obj_points(result)))
    assert 0 < row["mean_move"] < row["largest_move"] < 0.1


def test_a_batch_passes_over_side_files_and_gives_reconstructions_a_format_with_faces(tmp_path):
    (tmp_path / "in").mkdir()
    model = write_obj(tmp_path / "in/model.obj", *noisy_torus(40))
    model.write_text("mtllib model.mtl\nusemtl skin\n" + model.read_text())
    (tmp_path / "in/model.mtl").write_text("newmtl skin\nmap_Kd colour.png\nbump height.png\n")
    for name in "colour", "photo":
        Image.new("RGB", (8, 8), "red").save(f"in/{name}.png")
    for name in "height", "frame":
        Image.fromarray(depth_scene()[1]).save(f"in/{name}.png")
    np.savetxt("in/cloud.xyz", torus_cloud())
    for done, skipped in (3, 0), (0, 3):
        tally = json.loads(succeed(COMMAND, "batch", "denoise", "in", "-o", "out", "--json").stdout)
        assert (tally["done"], tally["skipped"], tally["other_files"]) == (done, skipped, 4)
    Image.new("RGB", (8, 8), "blue").save("in/colour.png")
    assert json.loads(succeed(COMMAND, "batch", "denoise", "in", "-o", "out", "--json").stdout)["done"] == 1
    assert (tmp_path / "out/height.png").read_bytes() == (tmp_path / "in/height.png").read_bytes()
    assert all(Image.open(tmp_path / "out" / row["thumbnail"]).size == (288, 96) for row in rows(tmp_path / "out"))
    succeed(COMMAND, "batch", "reconstruct", "in", "-o", "meshes", "--include", "*.xyz")
    assert [row["output"] for row in rows(tmp_path / "meshes")] == ["cloud.ply"]


def test_previews_mark_what_was_filled_and_compare_takes_depth_images(tmp_path):
    truth, noisy = depth_scene()
    Image.fromarray(noisy).save("frame.png")
    Image.fromarray(truth.astype(np.float32)).save("truth.tif")
    x, y = np.indices((20, 20)).reshape(2, -1)
    quads = [(v, v + 20, v + 21, v + 1) for v in range(380) if v % 20 < 19 and max(abs(x[v] - 9), abs(y[v] - 9)) > 3]
    write_obj(tmp_path / "sheet.obj", np.column_stack([x, y, 0.0 * x]), quads)
    for name in "frame.png", "sheet.obj":
        succeed(COMMAND, "fill", name, "-o", f"filled.{name}", "--preview", "look.png")
        before, after, heat = np.split(np.asarray(Image.open("look.png"), int)[56:656], 3, axis=1)
        hole = (before.min(axis=2) == 255) & (after.min(axis=2) < 255)
        red, green, blue = np.median(heat[hole], axis=0)
        assert hole.sum() > 1000 and min(red, blue) > 2 * green
    refused = run(COMMAND, "fill", "frame.png", "-o", "out.png", "--preview", "./frame.png")
    assert "would overwrite" in refused.stderr and (np.asarray(Image.open("frame.png")) == noisy).all()

    figures = json.loads(succeed(COMMAND, "compare", "frame.png", "truth.tif", "--json").stdout)
    assert figures["difference"]["mean"] == pytest.approx(np.abs(noisy - truth)[noisy > 0].mean(), rel=1e-4)
    assert (figures["holes_a"], figures["holes_b"]) == (25, 0)
    assert "two depth images" in run(COMMAND, "compare", "frame.png", "sheet.obj").stderr
