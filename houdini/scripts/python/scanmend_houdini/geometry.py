"""Houdini geometry to arrays, in bulk."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, cast

import hou
import numpy as np
from numpy.typing import NDArray

import scanmend

# HOM has no bulk read of topology, so VEX puts it in vertex attributes of a scratch copy.
TOPOLOGY_VEX = """
string kind = primintrinsic(0, "typename", @primnum);
int closed = 0;
if (kind == "Poly") closed = primintrinsic(0, "closed", @primnum);
i@scanmend_point = @ptnum;
i@scanmend_prim = @primnum;
i@scanmend_place = vertexprimindex(0, @vtxnum);
i@scanmend_closed = closed;
"""
RUN_OVER_VERTICES, FROM_SNIPPET = 3, 3


@dataclass(frozen=True)
class Topology:
    """Houdini's vertices are corners here, and its points are what scanmend calls vertices."""

    # For every corner of every primitive, in the order of Houdini's vertex attributes.
    points: NDArray[Any]
    prims: NDArray[Any]
    places: NDArray[Any]
    on_polygon: NDArray[Any]
    # The closed polygons, wound counter-clockwise as in files.
    polygons: scanmend.Polygons
    # Which of Houdini's corners each of the polygons' corners is.
    sources: NDArray[Any]

    @property
    def corners(self) -> tuple[NDArray[Any], ...]:
        """All that was read."""
        return self.points, self.prims, self.places, self.on_polygon


def read_floats(data: bytes, width: int) -> NDArray[Any]:
    return np.frombuffer(data, np.float64).reshape(-1, width)


def read_positions(geometry: hou.Geometry) -> NDArray[Any]:
    return read_floats(geometry.pointFloatAttribValuesAsString("P", hou.numericData.Float64), 3)


def is_one_float(attrib: hou.Attrib | None) -> bool:
    return attrib is not None and attrib.size() == 1 and attrib.dataType() == hou.attribData.Float


def read_topology(geometry: hou.Geometry, earlier: Topology | None = None) -> Topology:
    """Gives `earlier` if that still holds, which is quicker to see than to work out."""
    if not geometry.intrinsicValue("vertexcount"):
        none = np.empty(0, np.int32)
        return Topology(none, none, none, np.empty(0, bool), scanmend.Polygons(none, none), none)
    verb, scratch = cast("hou.SopVerb", hou.sopNodeTypeCategory().nodeVerb("attribvop")), hou.Geometry()
    verb.setParms({"bindclass": RUN_OVER_VERTICES, "vexsrc": FROM_SNIPPET, "vexsnippet": TOPOLOGY_VEX})
    verb.execute(scratch, [geometry])
    points, prims, places, closed = (
        np.frombuffer(scratch.vertexIntAttribValuesAsString(f"scanmend_{name}", hou.numericData.Int32), np.int32)
        for name in ("point", "prim", "place", "closed")
    )
    on_polygon = closed != 0
    if earlier and all(map(np.array_equal, (points, prims, places, on_polygon), earlier.corners)):
        return earlier
    corners = np.flatnonzero(on_polygon)
    sizes = np.bincount(prims[corners])
    size, start = sizes[prims[corners]], (np.cumsum(sizes) - sizes)[prims[corners]]
    # Houdini winds clockwise. The first corner stays first, which keeps each quad's diagonal.
    sources = np.empty_like(corners)
    sources[start + -places[corners] % size] = corners
    return Topology(points, prims, places, on_polygon, scanmend.Polygons(points[sources], sizes[sizes > 0]), sources)
