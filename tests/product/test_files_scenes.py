"""A converted mesh is what a viewer shows."""

import base64
import json

import numpy as np
import pytest
import trimesh
from plyfile import PlyData
from support import COMMAND, run, succeed, write_obj

BALL = trimesh.creation.icosphere(2)
POINTS = (BALL.vertices * np.random.default_rng(0).normal(1, 0.02, (len(BALL.vertices), 1))).astype(np.float32)
DRACO = "KHR_draco_mesh_compression"


def scanmend(verb, source, name, *flags):
    succeed(COMMAND, verb, source, "-o", source.parent / name, *flags)
    return source.parent / name


def converted(source):
    rows = PlyData.read(scanmend("convert", source, "converted.ply"))["vertex"]
    return np.column_stack([rows[axis] for axis in "xyz"])


def asset(*arrays, indices=BALL.faces, **parts):
    """One mesh. Its accessors are the positions, the indices, and then `arrays`."""
    arrays = [POINTS, np.reshape(indices, (-1, 1)).astype("<u4"), *(np.array(array, "<f4") for array in arrays)]
    kinds = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
    uris = ["data:application/octet-stream;base64," + base64.b64encode(array.tobytes()).decode() for array in arrays]
    return {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": k, "count": len(array), "type": kinds[array.shape[1]], "componentType": 5126 - (k == 1)}
            for k, array in enumerate(arrays)
        ],
        "bufferViews": [{"buffer": k, "byteLength": array.nbytes} for k, array in enumerate(arrays)],
        "buffers": [{"uri": uri, "byteLength": array.nbytes} for uri, array in zip(uris, arrays)],
    } | parts


def save(folder, content):
    (folder / "a.gltf").write_text(json.dumps(content))
    return folder / "a.gltf"


def values(path, number):
    content = json.loads(path.read_text())
    accessor, uri = content["accessors"][number], content["buffers"][0]["uri"]
    data = base64.b64decode(uri.split(",")[1]) if uri.startswith("data:") else (path.parent / uri).read_bytes()
    start = content["bufferViews"][accessor["bufferView"]]["byteOffset"] + accessor.get("byteOffset", 0)
    kind, width = (
        {5123: "<u2", 5125: "<u4", 5126: "<f4"}[accessor["componentType"]],
        3 if accessor["type"] == "VEC3" else 1,
    )
    return np.frombuffer(data, kind, accessor["count"] * width, start).reshape(-1, width)


def first_primitive(path):
    return json.loads(path.read_text())["meshes"][0]["primitives"][0]


def test_colours_are_linear_in_gltf_and_not_metal(tmp_path):
    colours = np.resize(np.arange(256, dtype=np.uint8), POINTS.shape)
    trimesh.Trimesh(POINTS, BALL.faces, vertex_colors=colours, process=False).export(source := tmp_path / "a.ply")
    primitive = first_primitive(result := scanmend("convert", source, "b.gltf"))
    stored = values(result, primitive["attributes"]["COLOR_0"]).ravel()
    assert stored[[0, 8, 128, 255]] == pytest.approx([0, 0.00243, 0.21586, 1], abs=1e-5)
    material = json.loads(result.read_text())["materials"][primitive["material"]]
    assert material["pbrMetallicRoughness"]["metallicFactor"] == 0
    back = trimesh.load_mesh(scanmend("convert", result, "c.ply"), process=False)
    assert np.array_equal(back.visual.vertex_colors[:, :3], colours)


def test_only_the_default_scene_is_converted(tmp_path):
    nodes = [{"mesh": 0, "translation": [9 * k, 0, 0]} for k in range(4)]
    nodes[1]["extensions"] = {"MSFT_lod": {"ids": [2]}}
    source = save(tmp_path, asset(nodes=nodes, scene=1, scenes=[{"nodes": [0]}, {"nodes": [1]}]))
    assert np.allclose(converted(source), POINTS + np.array([9, 0, 0]))


def test_a_skin_has_the_scale_of_its_bind_matrices(tmp_path):
    nodes = [{"mesh": 0, "skin": 0, "scale": [7, 7, 7]}, {"translation": [0, 2, 0]}]
    inverse = np.diag([0.001, 0.001, 0.001, 1])
    inverse[1, 3] = -2
    content = asset([inverse.T.ravel()], nodes=nodes, skins=[{"joints": [1], "inverseBindMatrices": 2}])
    assert np.allclose(converted(save(tmp_path, content)), POINTS / 1000)


def test_every_gpu_instance_is_placed(tmp_path):
    copies = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 2, "ROTATION": 3, "SCALE": 4}}}
    arrays = [[0, 0, 0], [5, 0, 0]], [[0, 0, 0, 1], [0, 0, 1, 0]], [[1, 1, 1], [1, 1, 2]]
    source = save(tmp_path, asset(*arrays, nodes=[{"mesh": 0, "scale": [3, 3, 3], "extensions": copies}]))
    assert np.allclose(converted(source), 3 * np.vstack([POINTS, POINTS * [-1, -1, 2] + [5, 0, 0]]))


def test_points_without_an_index_stay_unseen(tmp_path):
    content = asset(indices=np.arange(12, len(POINTS)))
    content["meshes"][0]["primitives"][0]["mode"] = 0
    source = save(tmp_path, content)
    assert np.array_equal(converted(source), POINTS[12:])
    primitive = first_primitive(dense := scanmend("upsample", source, "b.gltf"))
    points = values(dense, primitive["attributes"]["POSITION"])
    assert len(points) > len(POINTS) and np.array_equal(points[: len(POINTS)], POINTS)
    assert np.array_equal(values(dense, primitive["indices"]).ravel(), np.arange(12, len(points)))


def test_accessors_that_share_bytes_keep_true_bounds(tmp_path):
    content = asset()
    content["accessors"][0] |= {"min": POINTS.min(0).tolist(), "max": POINTS.max(0).tolist()}
    content["accessors"].append(content["accessors"][0])
    result = scanmend("denoise", save(tmp_path, content), "b.gltf")
    assert not np.array_equal(values(result, 0), POINTS)
    for number in 0, 2:
        accessor, found = json.loads(result.read_text())["accessors"][number], values(result, number)
        assert [accessor["min"], accessor["max"]] == [found.min(0).tolist(), found.max(0).tolist()]


def test_optional_draco_gives_way_to_its_fallback(tmp_path):
    content = asset([[1], [2]], extensionsUsed=[DRACO])
    content["accessors"].pop()
    content["meshes"][0]["primitives"][0]["extensions"] = {DRACO: {"bufferView": 2, "attributes": {"POSITION": 0}}}
    result = scanmend("convert", save(tmp_path, content), "b.glb")
    assert DRACO.encode() not in result.read_bytes()
    assert np.array_equal(trimesh.load_mesh(result, process=False).vertices, POINTS)
    assert "Draco" in run(COMMAND, "info", save(tmp_path, content | {"extensionsRequired": [DRACO]})).stderr


def test_uv_seams_come_on_triangles_in_ply(tmp_path):
    corners = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 2 0 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
    (source := tmp_path / "a.obj").write_text(corners + "f 1/1 2/2 3/3 4/4\nf 2/1 5/2 3/4\n")
    faces = PlyData.read(scanmend("convert", source, "b.ply"))["face"]
    assert np.vstack(faces["vertex_indices"]).tolist() == [[0, 1, 2], [0, 2, 3], [1, 4, 2]]
    assert np.vstack(faces["texcoord"]).tolist() == [[0, 0, 1, 0, 1, 1], [0, 0, 1, 1, 0, 1], [0, 0, 1, 0, 0, 1]]


def test_a_compressed_splat_is_named(tmp_path):
    header = "ply\nformat ascii 1.0\nelement chunk 1\nproperty float min_x\nelement vertex 1\n"
    (source := tmp_path / "a.ply").write_text(header + "property uint packed_position\nend_header\n0\n0\n")
    done = run(COMMAND, "info", source)
    assert done.returncode == 1 and "compressed Gaussian splat" in done.stderr


def test_the_size_is_that_of_the_faces(tmp_path):
    source = write_obj(tmp_path / "a.obj", np.vstack([POINTS, [900, 0, 0]]), BALL.faces)
    assert np.allclose(
        json.loads(succeed(COMMAND, "info", source, "--json", "--no-noise").stdout)["size"], np.ptp(POINTS, axis=0)
    )
