"""Refreshes `N` where the surface moved. Hard edges stay hard, and each normal keeps its side and length."""

from __future__ import annotations

from collections.abc import Callable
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
    # Corners that had one normal at one place get one again. Blended normals differ in their last digits.
    groups = np.unique(np.column_stack([places, stored.round(5)]), axis=0, return_inverse=True)[1].ravel()
    old, new = (sum_by(groups, each) for each in faces)
    length = np.linalg.norm(new, axis=1)
    changed = (old != new).any(axis=1) & (length > 0)
    signed_length = np.copysign(np.linalg.norm(stored, axis=1), (old * stored).sum(axis=1))
    signed_length[~old.any(axis=1) & (length > 0)] = 1
    normals[elements[changed]] = new[changed] * (signed_length[changed] / length[changed])[:, None]
    return normals.tobytes()


def is_vector(attrib: hou.Attrib | None) -> bool:
    return attrib is not None and attrib.size() == 3 and attrib.dataType() == hou.attribData.Float


def write_cloud_normals(
    geometry: hou.Geometry, points: NDArray[Any], normals: NDArray[Any], only: NDArray[Any] | None
) -> None:
    """With `only`, those points' normals are refreshed on their own side. Without it all are replaced."""
    if geometry.findPointAttrib("N") is None:
        geometry.addAttrib(hou.attribType.Point, "N", (0.0, 0.0, 0.0), True)
    stored = read_floats(geometry.pointFloatAttribValuesAsString("N", hou.numericData.Float64), 3).copy()
    if only is not None:
        old = stored[points]
        signed_length = np.copysign(np.linalg.norm(old, axis=1), (old * normals).sum(axis=1))
        normals = np.where(only[:, None], normals * signed_length[:, None], old)
    stored[points] = normals
    geometry.setPointFloatAttribValuesFromString("N", stored.tobytes(), hou.numericData.Float64)


def refresh_normals(
    geometry: hou.Geometry, topology: Topology, facing: Callable[[], NDArray[Any]], after: NDArray[Any]
) -> None:
    """`facing` gives each polygon corner's area normal as it was, which is zero for a polygon made from points."""
    found = geometry.findPointAttrib("N"), geometry.findVertexAttrib("N"), geometry.findPrimAttrib("N")
    on_points, on_corners, on_prims = map(is_vector, found)
    if not (on_points or on_corners or on_prims):
        return
    points, prims, double = topology.polygons.corners, topology.prims[topology.sources], hou.numericData.Float64
    faces = [facing(), area_normals(topology, after)]
    if on_points:
        data = refreshed(geometry.pointFloatAttribValuesAsString("N", double), points, after[points], faces)
        geometry.setPointFloatAttribValuesFromString("N", data, double)
    if on_corners:
        data = refreshed(geometry.vertexFloatAttribValuesAsString("N", double), topology.sources, after[points], faces)
        geometry.setVertexFloatAttribValuesFromString("N", data, double)
    if on_prims:
        data = refreshed(geometry.primFloatAttribValuesAsString("N", double), prims, prims, faces)
        geometry.setPrimFloatAttribValuesFromString("N", data, double)
