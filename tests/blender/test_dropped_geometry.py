"""Operations that drop, turn and merge faces, in real Blender."""

import bpy
import numpy as np
from scene import add_object, attribute, coordinates, dress, polygons, seen
from support import damaged_torus, is_closed, noisy_torus, torus_normals
from test_new_geometry import chart, charted


def test_repair_drops_debris_and_turns_quads_with_all_that_they_carry():
    (points, faces), mesh = damaged_torus(), bpy.data.meshes.new("Scan")
    mesh.from_pydata(points.tolist(), [], faces)
    thing = dress(add_object("Scan", mesh))

    def by_element(first):
        uvs, creases = iter(attribute(thing, "UVMap").tolist()), attribute(thing, "crease_edge")
        corners = {frozenset((v + first, *next(uvs)) for v in face) for face in polygons(thing)}
        edges = {(frozenset(v + first for v in it.vertices), it.use_seam, creases[it.index]) for it in mesh.edges}
        return corners, edges

    (corners, edges), confidence = by_element(0), attribute(thing, "confidence")
    bpy.ops.scanmend.repair()
    assert not mesh.validate() and (seen(thing) == points[3:]).all() and {len(it) for it in polygons(thing)} == {4}
    assert all(np.dot(face.normal, torus_normals(np.array([face.center]))[0]) > 0 for face in mesh.polygons)
    assert [len(old - new) for old, new in zip((corners, edges), by_element(3))] == [1, 3]
    assert (attribute(thing, "confidence") == confidence[3:]).all() and mesh.uv_layers.active.name == "UVMap"
    assert np.allclose(coordinates(mesh.shape_keys.key_blocks["Swollen"].data), 1.25 * points[3:])
    assert [bool(vertex.groups) for vertex in mesh.vertices] == (points[3:, 0] > 0).tolist()


def test_simplify_keeps_the_seam_and_all_that_vertices_carry():
    thing = charted(*noisy_torus(40, sigma=0))
    thing.data.edges.foreach_set("use_edge_sharp", np.zeros(len(thing.data.edges), bool))
    thing.data.shade_smooth()
    bpy.ops.scanmend.simplify(faces=500)
    mesh, points, (side, uv) = thing.data, seen(thing), chart(thing)
    assert not mesh.validate() and is_closed(polygons(thing)) and len(mesh.polygons) <= 500
    assert 2 * len(mesh.edges) == len(mesh.loops)
    assert np.abs(attribute(thing, "UVMap") - uv).max() < 0.15 and (attribute(thing, "material_index") == side).all()
    assert np.abs(attribute(thing, "confidence") - points[:, 1]).max() < 0.15
    assert np.abs(coordinates(mesh.shape_keys.key_blocks["Swollen"].data) - 1.25 * points).max() < 0.05
    weights = np.array([sum(each.weight for each in vertex.groups) for vertex in mesh.vertices])
    assert np.allclose(weights[points[:, 0] > 2.5], 0.5) and not weights[points[:, 0] < -0.5].any()
