"""Adds a result's new points and triangles to the geometry. They come last, and the old elements keep their order."""

from __future__ import annotations

from typing import Any

import hou
import numpy as np
from numpy.typing import NDArray

import scanmend

from .additions import Additions
from .geometry import Topology, read_topology

# A vertex holds it for the edge that leaves it.
CREASE = "creaseweight"


def add_points(geometry: hou.Geometry, job: scanmend.Job, used: NDArray[Any], count: int) -> NDArray[Any]:
    """`used` has the point that each input vertex is, of `count` in all. Returns the same for the result's."""
    sources = used[job.output("source_vertices")]
    old = len(sources) - len(job.output("blend_vertices"))
    rows = count + np.arange(len(sources) - old)

    def blend(name: str, values: NDArray[Any]) -> NDArray[Any]:
        return job.carry("vertices", values[used])[old:]

    if len(rows):
        geometry.createPoints(job.output()[old:].tolist())
        Additions(geometry, "point", rows, sources[old:], geometry.point, hou.Point.number, blend).inherit()
    return np.concatenate([sources[:old], rows])


class NewPolygons:
    """Making one adds them. `points` has the point that each of the result's vertices is."""

    def __init__(self, geometry: hou.Geometry, before: Topology, job: scanmend.Job, points: NDArray[Any]) -> None:
        self.geometry, self.before, self.job = geometry, before, job
        sizes, self.faces = job.output("face_sizes"), job.output("new_faces")
        # Their corners' places among all of the result's.
        self.corners = (np.cumsum(sizes) - sizes)[self.faces, None] + np.arange(3)
        self.triangles = points[job.output("corners")[self.corners]]
        self.prims = geometry.createPolygons(self.triangles[:, [0, 2, 1]].tolist())
        # The corner of `before` that each old one's edge leads to.
        sizes = before.polygons.sizes
        self.following = np.arange(len(before.sources)) + 1
        self.following[np.cumsum(sizes) - 1] -= sizes

    def inherit(self) -> None:
        geometry, before, now = self.geometry, self.before, read_topology(self.geometry)
        rows, edges = now.sources[len(before.sources) :], self.job.output("source_edges")[self.corners]
        sources = before.sources[self.job.output("source_corners")[self.corners.ravel()]]

        def blend(name: str, values: NDArray[Any]) -> NDArray[Any]:
            if name != CREASE:
                return np.asarray(self.job.carry("corners", values[before.sources])[self.corners.ravel()])
            # Houdini winds the other way, so the edge that leaves its vertex arrives at our corner.
            arriving = np.roll(edges, 1, axis=1).ravel()
            return np.where(arriving[:, None] < 0, 0, values[before.sources[self.following[arriving]]])

        def vertex(row: int) -> hou.Vertex:
            prim: Any = geometry.prim(int(now.prims[row]))
            return list(prim.vertices())[now.places[row]]  # type: ignore[no-any-return]

        Additions(geometry, "vertex", rows, sources, vertex, hou.Vertex.linearNumber, blend).inherit()
        prims = now.prims[rows[::3]], now.prims[sources[::3]]
        Additions(geometry, "prim", *prims, geometry.prim, hou.Prim.number).inherit()
        self.join_edge_groups(edges)

    def join_edge_groups(self, source_edges: NDArray[Any]) -> None:
        geometry: Any = self.geometry
        corners, on_old = self.before.polygons.corners, source_edges >= 0
        pieces = np.stack([self.triangles, np.roll(self.triangles, -1, axis=1)], axis=2)[on_old]
        wholes = np.column_stack([corners, corners[self.following]])[source_edges[on_old]]
        for group in geometry.edgeGroups():
            members = {frozenset(point.number() for point in edge.points()) for edge in group.edges()}
            joining = (piece for piece, whole in zip(pieces.tolist(), wholes.tolist()) if frozenset(whole) in members)
            if found := [geometry.findEdge(geometry.point(a), geometry.point(b)) for a, b in joining]:
                group.add(found)
