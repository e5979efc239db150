"""Checks, inside Houdini, what the package assumes of it.

Run it with:  hython -c "from scanmend_houdini import self_test; self_test.main()"
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast

import hou
import numpy as np

from .geometry import read_floats, read_positions, read_topology
from .normals import area_normals

SIDE, FAR = 30, 5e6


def rough_grid() -> hou.Geometry:
    """Noisy quads round the plane y = 0, then an open curve."""
    geometry, noise = hou.Geometry(), np.random.default_rng(0).normal(0, 0.2, SIDE * SIDE).tolist()
    geometry.createPoints([(v % SIDE, noise[v], v // SIDE) for v in range(SIDE * SIDE)] + [(0, 9, 0), (1, 9, 1)])
    corners = [v for v in range(SIDE * (SIDE - 1)) if v % SIDE + 1 < SIDE]
    geometry.createPolygons([(v, v + 1, v + SIDE + 1, v + SIDE) for v in corners])
    geometry.createPolygons([(SIDE * SIDE, SIDE * SIDE + 1)], False)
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
    normals = area_normals(topology, read_positions(geometry))[::4]
    same_corners = topology.polygons.corners.tolist() == [point for a, *rest in loops for point in (a, *rest[::-1])]
    return same_corners and all(np.dot(list(each.normal()), normal) > 0 for each, normal in zip(polygons, normals))


def the_node_removes_noise_and_passes_the_curve_through() -> bool:
    node, before = cooked(rough_grid()), read_positions(rough_grid())
    after = read_positions(node.geometry())
    flatter = np.abs(after[:-2, 1]).mean() < 0.3 * np.abs(before[:-2, 1]).mean()
    return bool(flatter and (after[-2:] == before[-2:]).all() and node.warnings() and not node.errors())


def only_the_group_moves() -> bool:
    moved = (read_positions(cooked(rough_grid(), group="0-99").geometry()) != read_positions(rough_grid())).any(axis=1)
    return bool(moved[:100].any() and not moved[100:].any())


def vertex_normals_are_refreshed() -> bool:
    geometry = rough_grid()
    geometry.addAttrib(hou.attribType.Vertex, "N", (0.6, 0.8, 0.0))
    data = cooked(geometry).geometry().vertexFloatAttribValuesAsString("N", hou.numericData.Float64)
    return bool(np.median(read_floats(data, 3)[:, 1]) > 0.99)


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


def the_tab_menu_and_the_help_card_know_the_node() -> bool:
    definition = cooked(rough_grid()).type().definition()
    return bool(definition.tools() and "@parameters" in definition.embeddedHelp())


CHECKS: list[Callable[[], bool]] = [
    the_bulk_read_agrees_with_a_loop_and_winds_as_houdini_does,
    the_node_removes_noise_and_passes_the_curve_through,
    only_the_group_moves,
    vertex_normals_are_refreshed,
    positions_keep_64_bits,
    a_bad_setting_is_an_error_on_the_node,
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
