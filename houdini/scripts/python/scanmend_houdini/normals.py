"""Refreshes `N` where the surface moved. Hard edges stay hard, and each normal keeps its side and length."""

from __future__ import annotations

from typing import Any

import hou
import numpy as np
from numpy.typing import NDArray

import scanmend

from .geometry import Topology, read_floats

DOMAINS = {"point": "vertex_normals", "vertex": "corner_normals", "prim": "face_normals"}


def is_vector(attrib: hou.Attrib | None) -> bool:
    return attrib is not None and attrib.size() == 3 and attrib.dataType() == hou.attribData.Float


def read_point_normals(geometry: hou.Geometry, points: NDArray[Any]) -> NDArray[Any] | None:
    if not is_vector(geometry.findPointAttrib("N")):
        return None
    return np.asarray(read_floats(geometry.pointFloatAttribValuesAsString("N", hou.numericData.Float64), 3)[points])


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


class Normals:
    """Reads `N` when it is made, before the geometry changes. `used` has the point that each input vertex is."""

    def __init__(self, geometry: hou.Geometry, before: Topology, used: NDArray[Any], job: scanmend.Job) -> None:
        self.geometry, self.fresh = geometry, {}
        for owner, rows in rows_of(before, used).items():
            if not is_vector(getattr(geometry, f"find{owner.title()}Attrib")("N")):
                continue
            if owner == "point" or not (job.output("source_faces") < 0).any():
                self.fresh[owner] = job.carry(DOMAINS[owner], self.read(owner)[rows])
            elif owner == "prim":
                self.fresh[owner] = job.carry("face_normals", np.empty((0, 3)))
            else:
                # Any normal that all points share comes back as the smooth one of the new faces.
                smooth = job.carry("vertex_normals", np.tile([0.0, 0.0, 1.0], (len(used), 1)))
                self.fresh[owner] = smooth[job.output("corners")]

    def read(self, owner: str) -> NDArray[Any]:
        return read_floats(getattr(self.geometry, f"{owner}FloatAttribValuesAsString")("N", hou.numericData.Float64), 3)

    def write(self, now: Topology, points: NDArray[Any], order: NDArray[Any]) -> None:
        """`points` has the point that each of the result's vertices is, and `order` its face that each polygon is."""
        corners = np.argsort(np.repeat(order, now.polygons.sizes), kind="stable")
        places = {"point": np.arange(len(points)), "vertex": corners, "prim": np.argsort(order)}
        for owner, rows in rows_of(now, points).items():
            if owner in self.fresh:
                values = self.read(owner).copy()
                values[rows[places[owner]]] = self.fresh[owner]
                write = getattr(self.geometry, f"set{owner.title()}FloatAttribValuesFromString")
                write("N", values.tobytes(), hou.numericData.Float64)


def rows_of(topology: Topology, points: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """The rows of the points, the polygons' corners and the polygons among their attributes."""
    sizes = topology.polygons.sizes
    return {
        "point": points,
        "vertex": topology.sources,
        "prim": topology.prims[topology.sources[np.cumsum(sizes) - sizes]],
    }
