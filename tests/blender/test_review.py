"""Check, Clean and the heat map, in real Blender."""

import bmesh
import bpy
import numpy as np
import pytest
from scene import POINTS, QUADS, add_scan, all_but_positions, attribute, dress, polygons, seen
from support import faulty_torus, is_closed, torus_cloud, torus_error


def selected(thing, kind):
    bpy.ops.scanmend.select_faults(kind=kind)
    assert thing.mode == "EDIT"
    edited = bmesh.from_edit_mesh(thing.data)
    edges = {frozenset(vertex.index for vertex in edge.verts) for edge in edited.edges if edge.select}
    return edges, {face.index for face in edited.faces if face.select}


def test_each_kind_of_fault_is_selected_even_if_it_was_hidden():
    points, quads, edge, spike = faulty_torus()
    thing = add_scan("Scan", points, quads)
    scraps = {len(quads) - 2, len(quads) - 1}  # the fin and the loose quad
    assert selected(thing, "non_manifold") == ({frozenset(edge)}, set())
    assert selected(thing, "debris")[1] == scraps
    bpy.ops.mesh.hide()
    assert selected(thing, "debris")[1] == scraps

    crossing, at_spike = selected(thing, "self_intersections")[1], set(np.flatnonzero((quads == spike).any(axis=1)))
    assert at_spike < crossing and (points[quads[list(crossing - at_spike)], 2] < -0.6).all()
    rims, edited = selected(thing, "holes")[0], bmesh.from_edit_mesh(thing.data)
    open_edges = {frozenset(vertex.index for vertex in each.verts) for each in edited.edges if each.is_boundary}
    assert open_edges >= rims >= {each for each in open_edges if max(each) < len(points) - 6}


def test_clean_leaves_nothing_for_check_to_find(extension):
    thing = dress(add_scan("Scan", *faulty_torus()[:2]))
    bpy.ops.scanmend.check()
    assert all(len(each.vertices) for each in extension.faults.finding_of(thing).info.faults.values())
    bpy.ops.scanmend.clean()
    assert not extension.faults.finding_of(thing)
    bpy.ops.scanmend.check()
    assert not any(len(each.vertices) for each in extension.faults.finding_of(thing).info.faults.values())
    assert is_closed(polygons(thing)) and not thing.data.validate() and torus_error(seen(thing)) < 0.005
    assert bpy.ops.scanmend.heat_map() == {"FINISHED"}


def test_clean_makes_a_mesh_of_a_cloud():
    cloud = add_scan("Cloud", torus_cloud(), QUADS[:0])
    bpy.ops.scanmend.clean()
    assert bpy.context.object != cloud and is_closed(polygons(bpy.context.object)) and not cloud.data.polygons


@pytest.mark.parametrize("live", [False, True])
def test_the_heat_map_goes_from_blue_to_red_and_a_second_click_leaves_no_trace(live):
    thing = dress(add_scan())
    thing.data.color_attributes.active_color_name = "Colour"
    with pytest.raises(RuntimeError, match="Nothing is known to have moved"):
        bpy.ops.scanmend.heat_map()
    bpy.ops.scanmend.denoise(vertex_group="Rough", live=live)
    before, moved = all_but_positions(thing), np.linalg.norm(seen(thing) - POINTS, axis=1)
    bpy.ops.scanmend.heat_map()
    colours = attribute(thing, thing.data.color_attributes.active_color_name)
    assert (colours[moved == 0].argmax(axis=0) == 0).all() and colours[moved.argmin(), :3].argmax() == 2
    assert colours[moved.argmax(), :3].argmax() == 0 and np.corrcoef(moved, colours[:, 2])[0, 1] < -0.8
    bpy.ops.scanmend.heat_map()
    assert all_but_positions(thing) == before and thing.data.color_attributes.active_color_name == "Colour"
    assert not thing.data.keys()


def test_the_heat_map_does_not_show_a_run_that_was_undone():
    add_scan()
    bpy.ops.ed.undo_push()
    bpy.ops.scanmend.denoise("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    with pytest.raises(RuntimeError, match="Nothing is known to have moved"):
        bpy.ops.scanmend.heat_map()
