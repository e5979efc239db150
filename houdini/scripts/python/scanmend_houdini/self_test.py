"""Checks, inside Houdini, what the package assumes of it.

Run it with:  hython -c "from scanmend_houdini import self_test; self_test.main()"
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast

import hou
import numpy as np

import scanmend

from .geometry import read_floats, read_positions, read_topology
from .sop import ANALYSIS

SIDE, FAR = 30, 5e6
# The first corners of the quads that a hole lacks.
CURVE = [(0, 9, 0), (1, 9, 1), (2, 9, 0)]
HOLE = (315, 316, 317)


def rough_grid(hole: bool = False) -> hou.Geometry:
    """Noisy quads round the plane y = 0, then an open curve."""
    geometry, noise = hou.Geometry(), np.random.default_rng(0).normal(0, 0.2, SIDE * SIDE).tolist()
    geometry.createPoints([(v % SIDE, noise[v], v // SIDE) for v in range(SIDE * SIDE)] + CURVE)
    corners = [v for v in range(SIDE * (SIDE - 1)) if v % SIDE + 1 < SIDE and not (hole and v in HOLE)]
    geometry.createPolygons([(v, v + 1, v + SIDE + 1, v + SIDE) for v in corners])
    geometry.createPolygons([(SIDE * SIDE, SIDE * SIDE + 1, SIDE * SIDE + 2)], False)
    return geometry


def cooked(geometry: hou.Geometry, kind: str = "scanmend", /, **parms: Any) -> Any:
    """A node below a Stash of `geometry`."""
    network: Any = cast("hou.Node", hou.node("/obj")).createNode("geo")
    stash, node = network.createNode("stash"), network.createNode(kind)
    stash.parm("stash").set(geometry)
    node.setInput(0, stash)
    node.setParms(parms)
    node.geometry()
    return node


def the_bulk_read_agrees_with_a_loop_and_winds_as_houdini_does() -> bool:
    geometry = rough_grid()
    topology, polygons = read_topology(geometry), cast("list[hou.Polygon]", geometry.prims()[:-1])
    loops = [[vertex.point().number() for vertex in polygon.vertices()] for polygon in polygons]
    quads = read_positions(geometry)[topology.polygons.corners.reshape(-1, 4)]
    normals = np.cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1])
    same_corners = topology.polygons.corners.tolist() == [point for a, *rest in loops for point in (a, *rest[::-1])]
    return same_corners and all(np.dot(list(each.normal()), normal) > 0 for each, normal in zip(polygons, normals))


def the_node_removes_noise_and_passes_the_curve_through() -> bool:
    node, before = cooked(rough_grid()), read_positions(rough_grid())
    after = read_positions(node.geometry())
    flatter = np.abs(after[:-3, 1]).mean() < 0.3 * np.abs(before[:-3, 1]).mean()
    return bool(flatter and (after[-3:] == before[-3:]).all() and node.warnings() and not node.errors())


def only_the_group_moves() -> bool:
    moved = (read_positions(cooked(rough_grid(), group="0-99").geometry()) != read_positions(rough_grid())).any(axis=1)
    return bool(moved[:100].any() and not moved[100:].any())


def vertex_normals_are_refreshed() -> bool:
    geometry = rough_grid()
    geometry.addAttrib(hou.attribType.Vertex, "N", (0.6, 0.8, 0.0))
    data = cooked(geometry).geometry().vertexFloatAttribValuesAsString("N", hou.numericData.Float64)
    return bool(np.median(read_floats(data, 3)[:, 1]) > 0.99)


def dressed(hole: bool) -> Any:
    """With UVs that are x and z, a material, an array, a group of each kind, and one creased edge."""
    geometry: Any = rough_grid(hole)
    geometry.addAttrib(hou.attribType.Vertex, "uv", (0.0, 0.0, 0.0))
    geometry.addAttrib(hou.attribType.Vertex, "creaseweight", 0.0)
    geometry.addAttrib(hou.attribType.Prim, "material", "")
    geometry.addArrayAttrib(hou.attribType.Prim, "tags", hou.attribData.Int)
    for prim in geometry.prims():
        prim.setAttribValue("material", "stone")
        prim.setAttribValue("tags", (1, 2))
        for vertex in prim.vertices():
            x, _, z = vertex.point().position()
            vertex.setAttribValue("uv", (x, z, 0.0))
    first = geometry.prim(0)
    first.vertex(0).setAttribValue("creaseweight", 2.0)
    geometry.createPointGroup("all").add(geometry.points())
    geometry.createPrimGroup("first").add(first)
    geometry.createVertexGroup("first").add(list(first.vertices()))
    geometry.createEdgeGroup("seam").add(geometry.findEdge(geometry.point(0), geometry.point(1)))
    return geometry


def is_dressed(geometry: Any) -> bool:
    corners = [vertex for prim in geometry.prims() for vertex in prim.vertices()]
    off = np.array([np.subtract(each.attribValue("uv")[:2], list(each.point().position())[::2]) for each in corners])
    labelled = all(
        each.attribValue("material") == "stone" and each.attribValue("tags") == (1, 2) for each in geometry.prims()
    )
    return bool(
        labelled and np.abs(off).max() < 0.5 and len(geometry.findPointGroup("all").points()) == len(geometry.points())
    )


def patches_face_as_their_surroundings_and_get_attributes_and_their_group() -> bool:
    geometry = cooked(dressed(True), operation="fill", fill_group="patch").geometry()
    patch, facing = geometry.findPrimGroup("patch").prims(), geometry.prim(0).normal()
    return bool(patch and all(each.normal().dot(facing) > 0 for each in patch) and is_dressed(geometry))


def split_polygons_are_deleted_and_hand_on_their_groups_and_creases() -> bool:
    geometry = cooked(dressed(False), operation="upsample").geometry()
    pieces, seam = geometry.findPrimGroup("first").prims(), geometry.findEdgeGroup("seam").edges()
    creased = [vertex for prim in pieces for vertex in prim.vertices() if vertex.attribValue("creaseweight")]
    in_group = geometry.findVertexGroup("first").vertices()
    whole = len(pieces) > 2 and len(in_group) == 3 * len(pieces) and len(seam) == len(creased) == 2
    return whole and all(abs(each.point().position()[2]) < 0.2 for each in creased) and is_dressed(geometry)


def a_cloud_loses_its_strays_gains_normals_and_becomes_a_mesh() -> bool:
    cloud = hou.Geometry()
    cloud.createPoints([*(read_positions(rough_grid())[:-3] * [1, 0.2, 1]).tolist(), (0, 40, 0), (20, 60, 9)])
    cleaned = cooked(cloud, denoise_remove_outliers=True, denoise_normals=True).geometry()
    meshed = cooked(hou.Geometry(cleaned), operation="reconstruct").geometry()
    upright = abs(cleaned.point(SIDE * SIDE // 3).attribValue("N")[1]) > 0.9
    return bool(upright and read_positions(cleaned)[:, 1].max() < 1 and 0 < len(meshed.points()) < len(meshed.prims()))


def positions_keep_64_bits() -> bool:
    widened = cooked(rough_grid(), "attribcast", class1="point", attribs1="P", precision1="fpreal64")
    geometry = hou.Geometry(widened.geometry())
    far = read_positions(geometry) + FAR
    geometry.setPointFloatAttribValuesFromString("P", far.tobytes(), hou.numericData.Float64)
    near = read_positions(cooked(rough_grid()).geometry())
    return bool(np.abs(read_positions(cooked(geometry).geometry()) - FAR - near).mean() < 1e-3)


def a_bad_setting_is_an_error_on_the_node() -> bool:
    return all(
        any("absent" in error for error in cooked(rough_grid(), **{name: "absent"}).errors())
        for name in ("group", "mask", "denoise_dictionary")
    )


def a_new_strength_takes_the_kept_analysis() -> bool:
    node, before = cooked(rough_grid()), read_positions(rough_grid())
    kept, whole = node.cachedUserData(ANALYSIS), read_positions(node.geometry()) - before
    node.setParms({"denoise_strength": 0.5})
    half = read_positions(node.geometry()) - before
    return bool(kept and node.cachedUserData(ANALYSIS) is kept and np.median(np.abs(2 * half - whole)) < 1e-3)


def displacement_noise_and_faults_are_written() -> bool:
    names = {"displacement_attribute": "moved", "noise_attribute": "noise"}
    geometry = cooked(rough_grid(hole=True), fault_groups=True, **names).geometry()
    has_values = all(max(geometry.pointFloatAttribValues(name)) > 0.1 for name in names.values())
    return bool(has_values and geometry.findEdgeGroup("scanmend_holes").edges())


def the_tab_menu_and_the_help_card_know_the_node() -> bool:
    definition = cooked(rough_grid()).type().definition()
    return bool(len(definition.tools()) > len(scanmend.operations()) and "@parameters" in definition.embeddedHelp())


CHECKS: list[Callable[[], bool]] = [
    the_bulk_read_agrees_with_a_loop_and_winds_as_houdini_does,
    the_node_removes_noise_and_passes_the_curve_through,
    only_the_group_moves,
    vertex_normals_are_refreshed,
    patches_face_as_their_surroundings_and_get_attributes_and_their_group,
    split_polygons_are_deleted_and_hand_on_their_groups_and_creases,
    a_cloud_loses_its_strays_gains_normals_and_becomes_a_mesh,
    positions_keep_64_bits,
    a_bad_setting_is_an_error_on_the_node,
    a_new_strength_takes_the_kept_analysis,
    displacement_noise_and_faults_are_written,
    the_tab_menu_and_the_help_card_know_the_node,
]


def main() -> None:
    failed = 0
    for check in CHECKS:
        try:
            verdict = "ok" if check() else "FAILED"
        except Exception as fault:  # one broken assumption must not hide the others
            verdict = f"FAILED with {fault!r}"
        print(f"{check.__name__.replace('_', ' ')}: {verdict}")
        failed += verdict != "ok"
    raise SystemExit(f"{failed} of {len(CHECKS)} checks failed" if failed else 0)
