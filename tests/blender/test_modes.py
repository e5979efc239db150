"""Edit, Weight Paint and Sculpt Mode, in real Blender."""

import bmesh
import bpy
import numpy as np
import pytest
from scene import POINTS, QUADS, add_scan, coordinates, polygons, seen
from support import punched_torus

SHARES = np.select([POINTS[:, 0] > 2, POINTS[:, 0] > 0], [0.5, 1])


def enter(thing, mode, weights):
    """With these weights, in the mode's own way."""
    if mode == "WEIGHT_PAINT":
        thing.vertex_groups.new(name="Other").add(range(len(weights)), 1, "REPLACE")
        thing.vertex_groups.active = group = thing.vertex_groups.new(name="Painted")
        for vertex in np.flatnonzero(weights).tolist():
            group.add([vertex], weights[vertex], "REPLACE")
    elif mode == "SCULPT":
        thing.data.attributes.new(".sculpt_mask", "FLOAT", "POINT").data.foreach_set("value", 1.0 - weights)
    bpy.ops.object.mode_set(mode=mode)
    if mode == "EDIT":
        bpy.ops.mesh.select_all(action="DESELECT")
        for vertex, weight in zip(bmesh.from_edit_mesh(thing.data).verts, weights):
            vertex.select = bool(weight)


def shown_in_object_mode():
    bpy.ops.object.mode_set(mode="OBJECT")
    return seen(bpy.data.objects["Scan"])


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("mode", ["EDIT", "WEIGHT_PAINT", "SCULPT"])
def test_denoise_follows_the_mode_s_weights(mode, live):
    import scanmend

    bystander, thing = add_scan("Bystander"), add_scan()
    bystander.select_set(mode != "EDIT")
    weights = np.ceil(SHARES) if mode == "EDIT" else SHARES
    enter(thing, mode, weights)
    bpy.ops.scanmend.denoise(live=live)
    assert thing.mode == mode
    moves = shown_in_object_mode() - POINTS
    assert (moves.any(axis=1) == (weights > 0)).all() and (seen(bystander) == POINTS).all()
    # To a hundredth of an edge.
    assert np.abs(moves - (scanmend.denoise(POINTS, QUADS) - POINTS) * weights[:, None]).max() < 0.0017


@pytest.mark.parametrize("mode", ["EDIT", "WEIGHT_PAINT", "SCULPT"])
def test_undo_works_in_the_mode(mode):
    enter(add_scan(), mode, SHARES)
    bpy.ops.ed.undo_push()
    bpy.ops.scanmend.denoise("INVOKE_DEFAULT", True)
    bpy.ops.ed.undo()
    bpy.ops.ed.redo()
    bpy.context.object.update_from_editmode()
    assert (coordinates(bpy.context.object.data.vertices) != POINTS).any()
    bpy.ops.ed.undo()
    assert bpy.context.object.mode == mode and (shown_in_object_mode() == POINTS).all()


@pytest.mark.parametrize("mode", ["WEIGHT_PAINT", "SCULPT"])
def test_only_the_holes_that_the_mode_leaves_free_are_filled(mode):
    points, quads = punched_torus()
    thing = add_scan("Scan", points, quads)
    enter(thing, mode, (points[:, 0] > 0) * 1.0)
    bpy.ops.scanmend.fill()
    after, added = shown_in_object_mode(), polygons(thing)[len(quads) :]
    assert added and (after[np.concatenate(added), 0] > 0).all()


def test_without_a_mask_sculpt_mode_takes_all_and_a_mode_that_chooses_nothing_says_so():
    thing = add_scan()
    bpy.ops.object.mode_set(mode="WEIGHT_PAINT")
    with pytest.raises(RuntimeError, match="has no vertex group"):
        bpy.ops.scanmend.denoise()
    bpy.ops.object.mode_set(mode="SCULPT")
    bpy.ops.scanmend.denoise()
    assert (shown_in_object_mode() != POINTS).any(axis=1).all()
    enter(thing, "SCULPT", np.zeros(len(POINTS)))
    with pytest.raises(RuntimeError, match="wholly masked"):
        bpy.ops.scanmend.denoise()


def test_dyntopo_is_refused():
    enter(add_scan(), "SCULPT", SHARES)
    bpy.ops.sculpt.dynamic_topology_toggle()
    with pytest.raises(RuntimeError, match="Dyntopo"):
        bpy.ops.scanmend.denoise()


def test_a_group_narrows_a_selection():
    thing = add_scan()
    thing.vertex_groups.new(name="Top").add(np.flatnonzero(POINTS[:, 2] > 0).tolist(), 1, "REPLACE")
    enter(thing, "EDIT", SHARES == 0)
    bpy.ops.scanmend.denoise(vertex_group="Top")
    assert ((shown_in_object_mode() != POINTS).any(axis=1) == (SHARES == 0) & (POINTS[:, 2] > 0)).all()


def test_edit_mode_works_on_edits_that_the_mesh_does_not_hold_yet():
    import scanmend

    thing = add_scan(points=POINTS / 2)
    enter(thing, "EDIT", np.ones(len(POINTS)))
    for vertex in bmesh.from_edit_mesh(thing.data).verts:
        vertex.co *= 2
    bpy.ops.scanmend.denoise()
    assert np.allclose(shown_in_object_mode(), scanmend.denoise(POINTS, QUADS), atol=1e-6) and len(bpy.data.meshes) == 1
