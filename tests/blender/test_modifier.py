"""The live modifier, in real Blender."""

import sys

import bmesh
import bpy
import numpy as np
import pytest
from scene import POINTS, QUADS, add_object, add_scan, all_but_positions, coordinates, dress, seen
from support import succeed, torus_cloud, torus_error

# A hundredth of an edge.
CLOSE = 0.0017


def by_the_operator(**settings):
    thing = add_scan("Reference")
    bpy.ops.scanmend.denoise(**settings)
    result = seen(thing)
    bpy.data.objects.remove(thing)
    return result


def add_live(thing=None, **settings):
    thing = thing or add_scan()
    bpy.ops.scanmend.denoise(live=True, **settings)
    return thing, thing.modifiers[0]


@pytest.mark.parametrize("settings", [{}, {"strength": 1.5}, {"surface": "hard"}])
def test_it_shows_the_operator_s_result_and_leaves_the_mesh(settings):
    expected = by_the_operator(**settings)
    thing, _ = add_live(**settings)
    assert np.abs(seen(thing) - expected).max() < 1e-6 and torus_error(expected) < 0.5 * torus_error(POINTS)
    assert (coordinates(thing.data.vertices) == POINTS).all()


def test_the_slider_the_toggle_and_apply(extension):
    half, whole = by_the_operator(strength=0.5), by_the_operator()
    thing = dress(add_scan())
    thing.shape_key_clear()
    names = set(thing.data.attributes.keys())
    thing.modifiers.new("Later", "TRIANGULATE")
    _, live = add_live(thing, strength=2)
    for strength, expected in (1, whole), (0, POINTS), (0.5, half):
        extension.modifier.put(live, "Strength", float(strength))
        assert np.abs(seen(thing) - expected).max() < CLOSE
    live.show_viewport = False
    assert (seen(thing) == POINTS).all()
    live.show_viewport = True
    bpy.ops.object.modifier_apply(modifier=live.name)
    assert np.abs(coordinates(thing.data.vertices) - half).max() < CLOSE and set(thing.data.attributes.keys()) == names


def test_a_mask_limits_it_while_it_is_painted():
    whole = by_the_operator() - POINTS
    thing, _ = add_live()
    bpy.ops.scanmend.paint_mask()
    assert thing.mode == "WEIGHT_PAINT" and np.allclose(seen(thing) - POINTS, whole, atol=1e-6)
    weights = np.select([POINTS[:, 0] > 2, POINTS[:, 0] > 0], [0.25, 1])
    for weight in 0, 0.25:
        thing.vertex_groups.active.add(np.flatnonzero(weights == weight).tolist(), weight, "REPLACE")
    assert np.allclose(seen(thing) - POINTS, whole * weights[:, None], atol=1e-6)


def test_a_selection_becomes_the_mask():
    thing = add_scan()
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT")
    for vertex in bmesh.from_edit_mesh(thing.data).verts:
        vertex.select = vertex.co.z > 0
    add_live(thing)
    bpy.ops.object.mode_set(mode="OBJECT")
    assert ((seen(thing) != POINTS).any(axis=1) == (POINTS[:, 2] > 0)).all()


def test_a_saved_scene_shows_it_without_the_add_on(tmp_path):
    thing, _ = add_live(strength=0.75)
    expected, scene = seen(thing), str(tmp_path / "scan.blend")
    bpy.ops.wm.save_as_mainfile(filepath=scene)
    bpy.ops.wm.open_mainfile(filepath=scene)
    assert (seen(bpy.data.objects["Scan"]) == expected).all()
    script = f"""import bpy, numpy
assert not hasattr(bpy.types, "SCANMEND_PT_denoise")
bpy.ops.wm.open_mainfile(filepath={scene!r})
shown = bpy.data.objects["Scan"].evaluated_get(bpy.context.evaluated_depsgraph_get())
numpy.save({scene!r}, [vertex.co for vertex in shown.data.vertices])"""
    succeed(sys.executable, "-c", script, env={"BLENDER_USER_RESOURCES": str(tmp_path), "HOME": str(tmp_path)})
    assert (np.load(scene + ".npy") == expected).all()


def delete_a_face(edited):
    bmesh.ops.delete(edited, geom=edited.faces[:1], context="FACES_ONLY")


def turn_an_edge(edited):
    bmesh.ops.rotate_edges(edited, edges=edited.edges[:1])


def split_an_edge(edited):
    bmesh.ops.subdivide_edges(edited, edges=edited.edges[:1], cuts=1)


@pytest.mark.parametrize("edit", [delete_a_face, turn_an_edge, split_an_edge])
def test_after_an_edit_of_the_topology_it_is_stale_and_harmless_until_it_is_updated(extension, edit):
    thing, live = add_live(surface="hard")
    extension.modifier.put(live, "Strength", 0.9)
    bpy.ops.object.mode_set(mode="EDIT")
    assert torus_error(seen(thing)) < 0.5 * torus_error(POINTS) and not extension.modifier.warnings(live)
    edit(bmesh.from_edit_mesh(thing.data))
    bpy.ops.object.mode_set(mode="OBJECT")
    assert (seen(thing) == coordinates(thing.data.vertices)).all()
    assert ["topology" in warning for warning in extension.modifier.warnings(live)] == [True]

    bpy.ops.scanmend.update_modifier()
    updated = seen(thing)
    assert not extension.modifier.warnings(live) and len(thing.modifiers) == 1
    bpy.ops.scanmend.remove_modifier()
    assert not thing.modifiers and not any(name.startswith("scanmend") for name in thing.data.attributes.keys())  # noqa: SIM118
    bpy.ops.scanmend.denoise(surface="hard", strength=0.9)
    assert np.abs(updated - seen(thing)).max() < CLOSE


def test_moves_are_not_applied_to_another_shape_but_follow_a_new_origin(extension):
    thing, live = add_live()
    denoised = seen(thing)
    bpy.context.scene.cursor.location = (300, 2, 0)
    bpy.ops.object.origin_set(type="ORIGIN_CURSOR")
    assert np.allclose(seen(thing) + (300, 2, 0), denoised, atol=1e-4) and not extension.modifier.warnings(live)  # noqa: RUF005
    thing.data.vertices[7].co.z = 3
    assert np.flatnonzero((seen(thing) == coordinates(thing.data.vertices)).all(axis=1)).tolist() == [7]
    thing.scale = (0.001,) * 3
    bpy.ops.object.transform_apply()
    assert np.abs(seen(thing) - coordinates(thing.data.vertices))[1:].max() == 0
    assert ["moved" in warning for warning in extension.modifier.warnings(live)] == [True]


def test_shape_keys_shared_meshes_and_scale():
    import scanmend

    thing = dress(add_scan(points=POINTS / [1, 1, 4]))
    thing.scale, before = (1, 1, 4), all_but_positions(thing)
    twin = add_object("Twin", thing.data)
    twin.select_set(False)
    bpy.context.view_layer.objects.active = thing
    add_live(thing)
    thing.data.shape_keys.key_blocks["Swollen"].value = 1
    assert np.allclose(seen(thing) * [1, 1, 4], scanmend.denoise(POINTS, QUADS) + 0.25 * POINTS, atol=1e-5)
    assert (seen(twin) == seen(thing)).all()
    thing.data.shape_keys.key_blocks["Swollen"].value = 0
    bpy.ops.scanmend.remove_modifier()
    assert all_but_positions(thing) == before and not twin.modifiers


def test_custom_normals_do_not_keep_the_noisy_shading():
    thing = add_scan()
    thing.data.normals_split_custom_set_from_vertices([(0, 0, 1)] * len(POINTS))
    add_live(thing)
    assert thing.data.has_custom_normals
    assert not thing.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.has_custom_normals


@pytest.mark.parametrize("kind", ["MESH", "POINTCLOUD"])
def test_a_cloud_takes_it_too_but_cannot_lose_points_by_it(kind):
    points = torus_cloud()
    add_scan("Cloud", points, QUADS[:0])
    bpy.ops.object.convert(target=kind)
    with pytest.raises(RuntimeError, match="only moves points"):
        bpy.ops.scanmend.denoise(live=True, remove_outliers=True)
    thing, live = add_live(bpy.context.object)
    shown = thing.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.attributes["position"].data
    assert torus_error(np.array([each.vector for each in shown])) < 0.6 * torus_error(points)
    assert not live.node_warnings


def test_undo_takes_it_off():
    add_scan()
    bpy.ops.ed.undo_push()
    bpy.ops.scanmend.denoise("INVOKE_DEFAULT", True, live=True)
    assert bpy.data.objects["Scan"].modifiers
    bpy.ops.ed.undo()
    thing = bpy.data.objects["Scan"]
    assert not thing.modifiers and (seen(thing) == POINTS).all() and "scanmend_offset" not in thing.data.attributes
