"""Files through every operation of the command, made and checked by other programs' readers."""

import json
import resource
import signal

import laspy
import numpy as np
import pye57
import pytest
import tifffile
import trimesh
from PIL import Image, PngImagePlugin
from plyfile import PlyData
from support import COMMAND, noisy_torus, run, succeed, torus_error, torus_normals, write_obj

POINTS, QUADS = noisy_torus(40, 0.15)
TRIANGLES = np.vstack([QUADS[:, :3], QUADS[:, [0, 2, 3]]])
CLOUD, _ = noisy_torus(80, 0.2)
SURVEY = np.array([512_000.0, 5_612_000.0, 230.0])


def scanmend(verb, source, name, *flags):
    succeed(COMMAND, verb, source, "-o", source.parent / name, *flags)
    return source.parent / name


def load(path):
    return trimesh.load_mesh(path, process=False)


def ramp(points):
    return (points[:, :2] + 3) / 6


@pytest.mark.parametrize("suffix", ["obj", "ply", "stl", "off", "glb"])
def test_a_mesh_is_restored_and_refined_in_its_own_format(tmp_path, suffix):
    punched = trimesh.Trimesh(POINTS, TRIANGLES[~np.isin(TRIANGLES, [100, 101]).any(1)], process=False)
    punched.visual.vertex_colors = np.column_stack([ramp(POINTS), np.ones((len(POINTS), 2))])
    punched.export(source := tmp_path / f"a.{suffix}")
    restored = scanmend("restore", source, f"b.{suffix}")
    fine = load(scanmend("upsample", restored, f"c.{suffix}", "--factor", 2))
    if suffix not in ("stl", "off"):
        assert np.abs(fine.visual.vertex_colors[:, :2] / 255 - ramp(fine.vertices)).mean() < 0.01
    fine.merge_vertices(merge_tex=True, merge_norm=True)
    assert fine.is_watertight and fine.is_winding_consistent and len(fine.faces) == 4 * len(load(restored).faces)
    assert torus_error(fine.vertices) < 0.7 * torus_error(POINTS)


def test_a_scene_keeps_its_nodes_instances_and_texture(tmp_path):
    picture = Image.fromarray(np.arange(48, dtype=np.uint8).reshape(4, 4, 3))
    look = trimesh.visual.TextureVisuals(uv=ramp(POINTS), image=picture)
    mesh = trimesh.Trimesh(POINTS, TRIANGLES, vertex_normals=torus_normals(POINTS), visual=look, process=False)
    scene, turn = trimesh.Scene(), trimesh.transformations.rotation_matrix(1, [1, 2, 3], [9, 0, 0])
    scene.add_geometry(mesh, "first", "torus", transform=turn)
    scene.graph.update("second", matrix=trimesh.transformations.translation_matrix([0, 0, 30]), geometry="torus")
    scene.export(source := tmp_path / "a.glb", include_normals=True)
    for verb, name in ("denoise", "b.glb"), ("upsample", "c.gltf"):
        source = scanmend(verb, source, name)
        result = trimesh.load_scene(source, process=False)
        (mesh,) = result.geometry.values()
        assert sorted(result.graph.nodes_geometry) == ["first", "second"]
        assert np.allclose(result.graph["first"][0], turn)
        assert np.array_equal(mesh.visual.material.baseColorTexture.convert("RGB"), picture)
        assert np.abs(mesh.visual.uv - ramp(mesh.vertices)).mean() < 0.01
        assert torus_error(mesh.vertices) < 0.7 * torus_error(POINTS)
        assert (mesh.vertex_normals * torus_normals(mesh.vertices)).sum(1).mean() > 0.98
    flat = load(scanmend("convert", source, "d.obj"))
    assert len(flat.faces) == 2 * len(mesh.faces) and np.array_equal(flat.visual.material.image.convert("RGB"), picture)


@pytest.mark.parametrize("suffix", ["obj", "ply", "stl", "off", "gltf", "glb"])
def test_survey_coordinates_survive_a_conversion(tmp_path, suffix):
    source = write_obj(tmp_path / "a.obj", POINTS + SURVEY + 0.1, TRIANGLES)
    assert np.abs(load(scanmend("convert", source, f"b.{suffix}")).triangles - load(source).triangles).max() < 1e-6


@pytest.mark.parametrize(("suffix", "version", "layout"), [("las", "1.2", 3), ("laz", "1.2", 3), ("laz", "1.4", 8)])
def test_las_keeps_its_fields_and_records(tmp_path, suffix, version, layout):
    header = laspy.LasHeader(version=version, point_format=layout)
    header.scales, header.offsets = [1e-4] * 3, SURVEY
    header.add_extra_dim(laspy.ExtraBytesParams("tree", "u4"))
    header.vlrs.append(laspy.VLR("survey", 7, "site", b"north wall"))
    given = laspy.LasData(header)
    given.xyz, given.tree = CLOUD + SURVEY, np.arange(len(CLOUD))
    given.classification, given.gps_time, given.red = given.tree % 2 * 6, given.tree + 0.5, given.tree * 9
    given.write(source := tmp_path / f"a.{suffix}")

    clean = laspy.read(scanmend("denoise", source, f"b.{suffix}", "--normals"))
    assert torus_error(clean.xyz - SURVEY) < 0.7 * torus_error(CLOUD)
    assert all(np.array_equal(clean[name], given[name]) for name in list(given.point_format.dimension_names)[3:])
    assert clean.vlrs.get_by_id("survey")[0].record_data == b"north wall"
    assert np.allclose([clean.header.mins, clean.header.maxs], [clean.xyz.min(0), clean.xyz.max(0)], 0, 1e-6)
    normals = np.column_stack([clean[f"Normal{axis}"] for axis in "XYZ"])
    assert (normals * torus_normals(CLOUD)).sum(1).mean() > 0.95
    dense = laspy.read(scanmend("upsample", source, "c.laz"))
    assert len(dense) > 2 * len(given) and set(np.unique(dense.classification)) == {0, 6}
    again = laspy.read(scanmend("convert", scanmend("convert", source, "d.csv"), "e.las"))
    assert np.allclose(again.xyz, given.xyz, 0, 1e-8)
    assert all(np.array_equal(again[name], given[name]) for name in ("tree", "classification", "gps_time"))


def test_e57_keeps_its_scans_and_poses(tmp_path):
    halves, half_turn = np.array_split(CLOUD, 2), np.array([0.0, 0, 0, 1])
    with pye57.E57(str(source := tmp_path / "a.e57"), "w") as file:
        for name, local, rotation in ("east", halves[0], np.eye(4)[0]), ("west", halves[1] * [-1, -1, 1], half_turn):
            data = {f"cartesian{axis}": column.copy() for axis, column in zip("XYZ", local.T)}
            data |= {"intensity": np.linspace(0, 1, len(local)), "cartesianInvalidState": np.arange(len(local)) == 5}
            data["cartesianInvalidState"] = 2 * data["cartesianInvalidState"].astype(np.int8)
            file.write_scan_raw(data, name=name, rotation=rotation, translation=SURVEY)

    def points(path):
        with pye57.E57(str(path)) as file:
            scans = [file.read_scan(k, ignore_missing_fields=True) for k in range(file.scan_count)]
            return np.vstack([np.column_stack([scan[f"cartesian{axis}"] for axis in "XYZ"]) for scan in scans]) - SURVEY

    clean = scanmend("denoise", source, "b.e57", "--normals")
    assert len(points(clean)) == len(CLOUD) - 2 and torus_error(points(clean)) < 0.7 * torus_error(CLOUD)
    with pye57.E57(str(source)) as before, pye57.E57(str(clean)) as after:
        assert after.get_header(1)["name"].value() == "west" and np.allclose(after.get_header(1).rotation, half_turn)
        assert np.array_equal(
            *(it.read_scan(1, intensity=True, ignore_missing_fields=True)["intensity"] for it in (before, after))
        )
    assert torus_error(points(scanmend("upsample", clean, "c.e57"))) < 0.7 * torus_error(CLOUD)
    assert np.allclose(
        points(scanmend("convert", scanmend("convert", source, "d.ply"), "e.e57")), points(source), 0, 1e-6
    )


def test_depth_keeps_its_type_and_metadata(tmp_path):
    depth = 1000 + np.arange(48.0) + np.random.default_rng(0).normal(0, 4, (40, 48))
    text = PngImagePlugin.PngInfo()
    text.add_text("Camera", "bench")
    Image.fromarray(depth.astype(np.uint16)).save(tmp_path / "a.png", pnginfo=text)
    with Image.open(scanmend("denoise", tmp_path / "a.png", "b.png")) as result:
        assert (result.mode, result.text) == ("I;16", {"Camera": "bench"})
        assert np.std(np.asarray(result) - np.arange(48.0)) < 3
    depth[:, :8] = -9999
    tags = [(42113, "s", 0, "-9999"), (33550, "d", 3, (2.0, 2.0, 0.0))]
    tifffile.imwrite(
        tmp_path / "a.tif", depth, byteorder=">", compression="zlib", description="site", metadata=None, extratags=tags
    )
    with tifffile.TiffFile(scanmend("upsample", tmp_path / "a.tif", "b.tif", "--factor", 2)) as file:
        page, fine = file.pages[0], file.asarray()
        assert (page.description, page.tags[33550].value, fine.dtype) == ("site", (1, 1, 0), np.float64)
    assert (fine[:, :14] == -9999).all() and (fine[:, 18:] > 900).all()
    mesh = PlyData.read(scanmend("convert", tmp_path / "a.png", "a.ply", "--intrinsics", "50,50,24,20"))
    assert mesh["vertex"].count == depth.size and mesh["face"].count > depth.size


def test_info_counts_and_finds_the_noise(tmp_path):
    source = write_obj(tmp_path / "a.obj", POINTS, QUADS[~(QUADS == 100).any(1)])
    found = json.loads(succeed(COMMAND, "info", source, "--json").stdout)
    counts = ("vertices", "faces", "parts", "holes", "non_manifold_edges", "unused_vertices")
    assert [found[name] for name in counts] == [len(POINTS), len(QUADS) - 4, 1, 1, 0, 1]
    assert found["noise"] == pytest.approx(0.15 * 4 * np.pi / 40, rel=0.3)
    assert np.allclose(found["size"], np.ptp(POINTS, axis=0))
    assert "holes                1\n" in succeed(COMMAND, "info", source, "--no-noise").stdout


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_write_that_fails_half_way_leaves_the_input_whole(tmp_path, is_killed):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if is_killed else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    source = scanmend("convert", write_obj(tmp_path / "a.obj", POINTS, QUADS), "a.gltf")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = run(COMMAND, "denoise", source, "-o", source, preexec_fn=limit)
    assert done.returncode == (-signal.SIGXFSZ if is_killed else 1)
    assert all(path.read_bytes() == content for path, content in before.items())
    assert is_killed or ("cannot write" in done.stderr and set(tmp_path.iterdir()) == set(before))
