"""Filled holes get a texture, as other programs read it."""

import numpy as np
import pytest
import trimesh
from PIL import Image
from plyfile import PlyData
from support import COMMAND, succeed
from texture_support import colour_errors, textured_torus


def write_scan(folder, picture="skin.png", grain=0, noise=0):
    points, quads, uvs, image = textured_torus(grain)
    points = points + noise * 0.2 * np.random.default_rng(1).normal(size=points.shape)
    Image.fromarray(image).save(folder / picture, quality=95)
    Image.new("L", (8, 8), 77).save(folder / "shine.png")
    (folder / "a.mtl").write_text(f"newmtl skin\nNs 12\nmap_Kd {picture}\nmap_Ks shine.png\nnorm shine.png\n")
    lines = ["mtllib a.mtl", *(f"v {x} {y} {z}" for x, y, z in points), *(f"vt {u} {v}" for u, v in uvs), "usemtl skin"]
    lines += ["f " + " ".join(f"{v + 1}/{4 * k + j + 1}" for j, v in enumerate(quad)) for k, quad in enumerate(quads)]
    (folder / "a.obj").write_text("\n".join(lines) + "\n")
    return folder / "a.obj"


def errors_by_material(path):
    found = {}
    for mesh in trimesh.load_scene(path, process=False).dump():
        look = mesh.visual.material
        image = getattr(look, "image", None) or look.baseColorTexture
        found[look.name] = colour_errors(mesh.triangles, mesh.visual.uv[mesh.faces], image.convert("RGB"))
    return found


@pytest.mark.parametrize(("given", "made"), [("obj", "obj"), ("obj", "glb"), ("glb", "glb"), ("gltf", "obj")])
def test_holes_are_painted_in_a_new_image_and_no_file_is_changed(tmp_path, given, made):
    source = write_scan(tmp_path, "skin.jpg" if given == "glb" else "skin.png")
    if given != "obj":
        succeed(COMMAND, "convert", source, "-o", source := tmp_path / f"a.{given}")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    succeed(COMMAND, "fill", source, "-o", tmp_path / f"b.{made}")
    errors = errors_by_material(tmp_path / f"b.{made}")
    assert errors.keys() == {"skin", "skin_filled"}
    assert np.abs(errors["skin"]).mean() < 1.5 and np.abs(errors["skin_filled"]).mean() < 4
    assert np.abs(errors["skin_filled"]).max() < 30
    assert all(path.read_bytes() == content for path, content in before.items())


def test_grain_goes_on_through_a_recipe_and_other_maps_follow(tmp_path):
    (scans := tmp_path / "scans").mkdir()
    write_scan(scans, grain=15)
    steps = '[[step]]\noperation = "fill"\n[[step]]\noperation = "upsample"\n'
    (recipe := tmp_path / "steps.toml").write_text(steps)
    succeed(COMMAND, "batch", "--recipe", recipe, "--include", "*.obj", scans, "-o", out := tmp_path / "out")
    assert 6 < errors_by_material(out / "a.obj")["skin_filled"].std() < 20
    (library,) = out.glob("*.mtl")
    added = dict(line.split() for line in library.read_text().split("newmtl skin_filled")[1].splitlines() if line)
    assert added.keys() == {"Ns", "map_Kd", "map_Ks"} and (np.asarray(Image.open(out / added["map_Ks"])) == 77).all()


def test_a_ply_names_a_further_texture(tmp_path):
    succeed(COMMAND, "convert", write_scan(tmp_path), "-o", tmp_path / "a.ply")
    succeed(COMMAND, "fill", tmp_path / "a.ply", "-o", tmp_path / "b.ply")
    ply = PlyData.read(tmp_path / "b.ply")
    assert ply.comments == ["TextureFile skin.png", "TextureFile b_filled.png"]
    points, faces = np.column_stack([ply["vertex"][axis] for axis in "xyz"]), ply["face"].data
    faces = faces[faces["texnumber"] == 1]
    triangles, uvs = points[np.stack(faces["vertex_indices"])], np.stack(faces["texcoord"]).reshape(-1, 3, 2)
    assert np.abs(colour_errors(triangles, uvs, Image.open(tmp_path / "b_filled.png"))).mean() < 4


def test_a_missing_texture_is_named_as_the_cause(tmp_path):
    source = write_scan(tmp_path)
    (tmp_path / "skin.png").unlink()
    assert "not painted" in succeed(COMMAND, "fill", source, "-o", tmp_path / "b.obj").stderr
    assert "_filled" not in (tmp_path / "b.obj").read_text()


def test_arrays_keep_to_the_rim_s_texels_until_they_are_painted(scanmend):
    points, quads, uvs, image = textured_torus()
    result = scanmend.fill(points, quads)
    triangles = result.vertices[[result.faces[face] for face in result.added_faces]]
    on_rim = colour_errors(triangles, result.carry_corners(uvs)[len(uvs) :].reshape(-1, 3, 2), image)
    painting = scanmend.paint(result.job, uvs, np.zeros(len(quads), int), [image])
    painted = colour_errors(triangles, painting.uvs, painting.images[0])
    assert (painting.faces == result.added_faces).all()
    assert np.abs(on_rim).max() < 40 and np.abs(painted).mean() < min(4, np.abs(on_rim).mean())
    assert scanmend.paint(result.job, uvs, np.zeros(len(quads), int), [None]) is None
    with pytest.raises(scanmend.ArgumentError, match="corners for UVs"):
        scanmend.paint(result.job, uvs[1:], np.zeros(len(quads), int), [image])


@pytest.mark.parametrize("flags", [[], ["--faces", 1500]])
def test_clean_paints_the_holes_that_it_fills(tmp_path, flags):
    source = write_scan(tmp_path, noise=0.05)
    succeed(COMMAND, "clean", source, "-o", tmp_path / "b.glb", *flags)
    errors = errors_by_material(tmp_path / "b.glb")
    assert np.abs(errors["skin"]).mean() < 2 and np.abs(errors["skin_filled"]).mean() < 4
    assert max(np.abs(each).max() for each in errors.values()) < 30
