"""Operations that add or drop geometry, in real Blender."""

import bpy
import numpy as np
import pytest
from scene import QUADS, add_scan, all_but_positions, attribute, coordinates, dress, polygons, seen
from support import by_the_command, is_closed, noisy_torus, punched_torus, torus_cloud, torus_error, torus_normals


def chart(thing):
    """UVs that are x and z, and jump by 100 at a seam between the halves, which also differ in material."""
    points, faces = seen(thing), polygons(thing)
    side = np.array([points[face, 0].mean() > 0 for face in faces])
    return side, points[np.concatenate(faces)][:, [0, 2]] + 100 * side.repeat(list(map(len, faces)))[:, None]


def charted(points, quads):
    thing = dress(add_scan("Scan", points, quads))
    mesh, (side, uv) = thing.data, chart(thing)
    mesh.uv_layers["UVMap"].data.foreach_set("uv", uv.ravel())
    mesh.polygons.foreach_set("material_index", side.astype(np.int32))
    mesh.attributes["confidence"].data.foreach_set("value", points[:, 1].copy())
    mesh.attributes.new("crease_vert", "FLOAT", "POINT").data.foreach_set("value", np.ones(len(points)))
    for item, right in zip(mesh.attributes.new("label", "STRING", "FACE").data, side):
        item.value = type(item.value)(b"right" if right else b"left")
    return thing


def check_dressing(thing, old_vertices, tolerance):
    mesh, points, (side, uv) = thing.data, seen(thing), chart(thing)
    assert not mesh.validate() and len(points) > old_vertices
    assert np.abs(attribute(thing, "UVMap") - uv).max() < tolerance
    assert (attribute(thing, "material_index") == side).all()
    assert ((attribute(thing, "label") == b"right") == side).all()
    assert np.abs(attribute(thing, "confidence") - points[:, 1]).max() < tolerance
    assert attribute(thing, "crease_vert").sum() == old_vertices
    basis, swollen = (coordinates(key.data) for key in mesh.shape_keys.key_blocks)
    assert (basis == coordinates(mesh.vertices)).all() and np.abs(swollen - 1.25 * basis).max() < tolerance / 4
    weights = np.array([sum(each.weight for each in vertex.groups) for vertex in mesh.vertices])
    assert np.allclose(weights[points[:, 0] > 2.5], 0.5) and not weights[points[:, 0] < -0.5].any()


def test_fill_keeps_all_that_was_there_and_dresses_and_selects_the_patches(tmp_path):
    points, quads = punched_torus()
    thing = charted(points, quads)
    before = all_but_positions(thing)
    bpy.ops.scanmend.fill(group="patches")
    after = all_but_positions(thing)
    assert all(after[name][: len(old)] == old for name, old in before.items() if not name.startswith(".select"))
    assert is_closed(polygons(thing))
    assert np.allclose(seen(thing), by_the_command(tmp_path, points, quads, operation="fill"), atol=1e-6)
    patches = [face.index >= len(quads) for face in thing.data.polygons]
    assert after["patches"] == [face.select for face in thing.data.polygons] == patches
    check_dressing(thing, len(points), 0.6)
    with pytest.raises(RuntimeError, match='already uses the name "confidence"'):
        bpy.ops.scanmend.fill(group="confidence")


def test_the_selection_picks_holes_and_undo_opens_them_again():
    import bmesh

    points, quads = punched_torus(0.05)
    thing = add_scan("Scan", points, quads)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT")
    for vertex in bmesh.from_edit_mesh(thing.data).verts:
        vertex.select = vertex.co.x > 0
    bpy.ops.ed.undo_push()
    bpy.ops.scanmend.restore("INVOKE_DEFAULT", True)
    added = list(bmesh.from_edit_mesh(thing.data).faces)[len(quads) :]
    assert added and all(face.select and face.verts[0].co.x > 0 for face in added)
    bpy.ops.ed.undo()
    assert len(bmesh.from_edit_mesh(bpy.data.objects["Scan"].data).faces) == len(quads)


def test_upsample_splits_seams_and_creases_with_their_edges():
    points, quads = noisy_torus(40, sigma=0)
    thing = charted(points, quads)

    def marks():
        edges, creases = thing.data.edges, attribute(thing, "crease_edge")
        return {frozenset(each.vertices): (each.use_seam, each.use_edge_sharp, creases[each.index]) for each in edges}

    before = marks()
    bpy.ops.scanmend.upsample()
    after, neighbours = marks(), {}
    assert is_closed(polygons(thing)) and len(thing.data.polygons) == 4 * len(quads)
    check_dressing(thing, len(points), 0.1)
    for old, new in (sorted(edge) for edge in after if min(edge) < len(points)):
        neighbours.setdefault(new, set()).add(old)
    halves = {frozenset((end, new)): frozenset(ends) for new, ends in neighbours.items() for end in ends}
    assert all(mark == before.get(halves.get(edge), (False, False, 0)) for edge, mark in after.items())


def test_upsampling_a_part_leaves_the_other_quads_and_their_custom_normals():
    points, quads = noisy_torus(40, sigma=0)
    thing = add_scan("Scan", points, quads)
    thing.vertex_groups.new(name="Part").add(np.flatnonzero(points[:, 0] > 0).tolist(), 1, "REPLACE")
    thing.data.shade_smooth()
    tilted = torus_normals(points) + np.array([0, 0, 0.3])
    thing.data.normals_split_custom_set_from_vertices((tilted / np.linalg.norm(tilted, axis=1, keepdims=True)).tolist())
    bpy.ops.scanmend.upsample(vertex_group="Part")
    after, faces = seen(thing), polygons(thing)
    assert is_closed(faces) and not thing.data.validate()
    assert {len(face) for face in faces if after[face, 0].max() < -1} == {4}
    assert sum(after[face, 0].min() > 1 for face in faces) > 3.5 * (points[quads, 0].min(axis=1) > 1).sum()
    corners, normals = after[np.concatenate(faces)], np.array([each.vector for each in thing.data.corner_normals])
    tilt = (normals - torus_normals(corners))[:, 2]
    assert tilt[corners[:, 0] < -1].mean() > 0.1 > 5 * abs(tilt[corners[:, 0] > 1].mean())
    thing.modifiers.new("Detail", "MULTIRES")
    with pytest.raises(RuntimeError, match="Multiresolution"):
        bpy.ops.scanmend.upsample()


def add_cloud(points, kind):
    thing = add_scan("Cloud", points, QUADS[:0])
    thing.data.attributes.new("number", "INT", "POINT").data.foreach_set(
        "value", np.arange(len(points), dtype=np.int32)
    )
    colours = np.column_stack([(points + 10) / 20, np.ones(len(points))])
    thing.data.attributes.new("Col", "FLOAT_COLOR", "POINT").data.foreach_set("color", colours.ravel())
    if kind == "POINTCLOUD":
        bpy.ops.object.convert(target=kind)
    assert bpy.context.object.type == kind
    return bpy.context.object


def colour_error(thing):
    return np.abs(attribute(thing, "Col")[:, :3] * 20 - 10 - attribute(thing, "position")).max()


@pytest.mark.parametrize("kind", ["MESH", "POINTCLOUD"])
def test_a_cloud_is_denoised_in_place_loses_its_strays_and_gains_points(kind):
    points = torus_cloud(strays=12)
    thing = add_cloud(points, kind)
    with pytest.raises(RuntimeError, match="has no faces"):
        bpy.ops.scanmend.fill()
    bpy.ops.scanmend.denoise(normals=True)
    after = attribute(thing, "position")[12:]
    assert bpy.context.object == thing and torus_error(after) < 0.6 * torus_error(points[12:])
    assert np.median((attribute(thing, "normal")[12:] * torus_normals(after)).sum(axis=1)) > 0.99

    bpy.ops.scanmend.denoise(remove_outliers=True)
    kept = attribute(bpy.context.object, "number")
    assert (bpy.context.object == thing) == (kind == "MESH")
    assert kept[0] >= 12 and (np.diff(kept) > 0).all() and len(kept) > 0.98 * len(points)
    bpy.ops.scanmend.upsample()
    assert len(bpy.context.object.data.vertices) > 3 * len(kept) and colour_error(bpy.context.object) < 0.3


@pytest.mark.parametrize("kind", ["MESH", "POINTCLOUD"])
def test_reconstruct_makes_a_coloured_object_in_the_cloud_s_place(kind):
    points = torus_cloud()
    cloud = add_cloud(points / [1, 1, 4], kind)
    cloud.location, cloud.scale = (5, 0, 0), (1, 1, 4)
    bpy.ops.scanmend.reconstruct()
    made = bpy.context.object
    assert made != cloud and made.matrix_world == cloud.matrix_world and bpy.context.selected_objects == [made]
    assert is_closed(polygons(made)) and not made.data.validate()
    assert torus_error(seen(made) * [1, 1, 4]) < torus_error(points)
    assert colour_error(made) < 0.3 and made.data.color_attributes.active_color.name == "Col"
    assert (attribute(cloud, "position") == points / [1, 1, 4]).all()


def test_a_cloud_s_normals_decide_the_front_side():
    points, scale = torus_cloud(), np.array([1, 1, 4])
    cloud = add_cloud(points / scale, "MESH")
    cloud.scale, inward = scale, -torus_normals(points) * scale
    cloud.data.attributes.new("normal", "FLOAT_VECTOR", "POINT").data.foreach_set("vector", inward.ravel())
    bpy.ops.scanmend.denoise(normals=True)
    assert ((attribute(cloud, "normal") * inward).sum(axis=1) > 0).all()
    bpy.ops.scanmend.reconstruct()
    assert np.linalg.det(seen(bpy.context.object)[polygons(bpy.context.object)]).sum() < 0


def test_a_viewpoint_is_in_world_space():
    # The sheet is upside down in the world, and 10 above the origin. So 5 above the origin is in front of its own top.
    x, y = np.random.default_rng(0).random((2, 3000))
    cloud = add_cloud(np.column_stack([x, y, 0.05 * np.sin(3 * x)]), "MESH")
    cloud.location, cloud.rotation_euler = (0, 0, 10), (np.pi, 0, 0)
    for height, side in (5, 1), (15, -1):
        bpy.ops.scanmend.denoise(normals=True, viewpoint=(0.5, -0.5, height))
        assert (side * attribute(cloud, "normal")[:, 2] > 0).all()


def test_simplify_keeps_the_uv_seam_the_materials_and_the_attributes():
    thing = charted(*noisy_torus(sigma=0))
    bpy.ops.scanmend.simplify(faces=400)
    points, (side, uv) = seen(thing), chart(thing)
    assert len(polygons(thing)) <= 400 and is_closed(polygons(thing)) and not thing.data.validate()
    assert np.abs(attribute(thing, "UVMap") - uv).max() < 0.1 and (attribute(thing, "material_index") == side).all()
    assert np.abs(attribute(thing, "confidence") - points[:, 1]).max() < 0.1
