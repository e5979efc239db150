"""Refreshes `N` where the surface moved. Hard edges stay hard, and each normal keeps its side and length."""

from __future__ import annotations

from typing import Any

import hou
import numpy as np
from numpy.typing import NDArray

from .geometry import Topology, read_floats


def sum_by(groups: NDArray[Any], rows: NDArray[Any]) -> NDArray[Any]:
    """For each row, the sum of all the rows in its group."""
    return np.column_stack([np.bincount(groups, column)[groups] for column in rows.T])


def area_normals(topology: Topology, positions: NDArray[Any]) -> NDArray[Any]:
    """For each polygon corner, its polygon's normal, as long as twice the area."""
    sizes = topology.polygons.sizes
    face = np.repeat(np.arange(len(sizes)), sizes)
    corners = positions[topology.polygons.corners]
    spokes = corners - corners[(np.cumsum(sizes) - sizes)[face]]
    # Each polygon's last spoke meets the next polygon's first, which is zero.
    return sum_by(face, np.cross(spokes, np.roll(spokes, -1, axis=0)))


def refreshed(data: bytes, elements: NDArray[Any], places: NDArray[Any], faces: list[NDArray[Any]]) -> bytes:
    """For each polygon corner, `elements` has its row of `data`, and `faces` its area normal before and after."""
    normals = read_floats(data, 3).copy()
    stored = normals[elements]
    # Corners that had one normal at one place get one again.
    groups = np.unique(np.column_stack([places, stored]), axis=0, return_inverse=True)[1].ravel()
    old, new = (sum_by(groups, each) for each in faces)
    length = np.linalg.norm(new, axis=1)
    changed = (old != new).any(axis=1) & (length > 0)
    signed_length = np.copysign(np.linalg.norm(stored, axis=1), (old * stored).sum(axis=1))
    normals[elements[changed]] = new[changed] * (signed_length[changed] / length[changed])[:, None]
    return normals.tobytes()


def refresh_normals(geometry: hou.Geometry, topology: Topology, before: NDArray[Any], after: NDArray[Any]) -> None:
    found = geometry.findPointAttrib("N"), geometry.findVertexAttrib("N"), geometry.findPrimAttrib("N")
    on_points, on_corners, on_prims = (
        each is not None and each.size() == 3 and each.dataType() == hou.attribData.Float for each in found
    )
    if not (on_points or on_corners or on_prims):
        return
    points, prims, double = topology.polygons.corners, topology.prims[topology.sources], hou.numericData.Float64
    faces = [area_normals(topology, before), area_normals(topology, after)]
    if on_points:
        data = refreshed(geometry.pointFloatAttribValuesAsString("N", double), points, before[points], faces)
        geometry.setPointFloatAttribValuesFromString("N", data, double)
    if on_corners:
        data = refreshed(geometry.vertexFloatAttribValuesAsString("N", double), topology.sources, before[points], faces)
        geometry.setVertexFloatAttribValuesFromString("N", data, double)
    if on_prims:
        data = refreshed(geometry.primFloatAttribValuesAsString("N", double), prims, prims, faces)
        geometry.setPrimFloatAttribValuesFromString("N", data, double)
