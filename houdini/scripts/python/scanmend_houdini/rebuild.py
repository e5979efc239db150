"""Adds a result's new points and polygons to the geometry. They come last, and the old elements keep their order."""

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


def changed_faces(before: Topology, job: scanmend.Job, points: NDArray[Any]) -> NDArray[Any]:
    """For each of the result's faces, whether no polygon has its points in its order."""
    sizes, sources = job.output("face_sizes"), job.output("source_corners")
    starts = np.cumsum(sizes) - sizes
    in_order = np.repeat(sources[starts] - starts, sizes) + np.arange(len(sources))
    differs = (sources != in_order) | (np.append(before.polygons.corners, -1)[sources] != points[job.output("corners")])
    is_changed = np.bincount(np.repeat(np.arange(len(sizes)), sizes)[differs], minlength=len(sizes)) > 0
    is_changed[job.output("new_faces")] = True
    return is_changed


def following_corners(sizes: NDArray[Any]) -> NDArray[Any]:
    following = np.arange(sizes.sum()) + 1
    following[np.cumsum(sizes) - 1] -= sizes
    return following


class NewPolygons:
    """Making one adds the faces that are `chosen`. `points` has the point that each of the result's vertices is."""

    def __init__(
        self, geometry: hou.Geometry, before: Topology, job: scanmend.Job, points: NDArray[Any], chosen: NDArray[Any]
    ) -> None:
        self.geometry, self.before, self.job = geometry, before, job
        sizes, self.faces = job.output("face_sizes"), np.flatnonzero(chosen)
        # Their corners' places among all of the result's.
        self.corners, self.sizes = np.flatnonzero(np.repeat(chosen, sizes)), sizes[chosen]
        self.points, self.starts = points[job.output("corners")[self.corners]], np.cumsum(self.sizes) - self.sizes
        listed, spans = self.points.tolist(), zip(self.starts.tolist(), np.cumsum(self.sizes).tolist())
        self.prims = geometry.createPolygons([[listed[start], *listed[end - 1 : start : -1]] for start, end in spans])
        # The corner that each one's edge leads to, in `before` and here.
        self.following, self.next = following_corners(before.polygons.sizes), following_corners(self.sizes)

    def inherit(self) -> None:
        geometry, before, now = self.geometry, self.before, read_topology(self.geometry)
        rows, edges = now.sources[len(before.sources) :], self.job.output("source_edges")[self.corners]
        sources = before.sources[self.job.output("source_corners")[self.corners]]

        def blend(name: str, values: NDArray[Any]) -> NDArray[Any]:
            if name != CREASE:
                return np.asarray(self.job.carry("corners", values[before.sources])[self.corners])
            # Houdini winds the other way, so the edge that leaves its vertex arrives at our corner.
            arriving = edges[np.argsort(self.next)]
            return np.where(arriving[:, None] < 0, 0, values[before.sources[self.following[arriving]]])

        def vertex(row: int) -> hou.Vertex:
            prim: Any = geometry.prim(int(now.prims[row]))
            return list(prim.vertices())[now.places[row]]  # type: ignore[no-any-return]

        Additions(geometry, "vertex", rows, sources, vertex, hou.Vertex.linearNumber, blend).inherit()
        old_starts = np.cumsum(before.polygons.sizes) - before.polygons.sizes
        source_faces = self.job.output("source_faces")[self.faces]
        prims = now.prims[rows[self.starts]], before.prims[before.sources[old_starts[source_faces]]]
        Additions(geometry, "prim", *prims, geometry.prim, hou.Prim.number).inherit()
        self.join_edge_groups(edges)

    def join_edge_groups(self, source_edges: NDArray[Any]) -> None:
        geometry: Any = self.geometry
        corners, on_old = self.before.polygons.corners, source_edges >= 0
        pieces = np.column_stack([self.points, self.points[self.next]])[on_old]
        wholes = np.column_stack([corners, corners[self.following]])[source_edges[on_old]]
        for group in geometry.edgeGroups():
            members = {frozenset(point.number() for point in edge.points()) for edge in group.edges()}
            joining = (piece for piece, whole in zip(pieces.tolist(), wholes.tolist()) if frozenset(whole) in members)
            if found := [geometry.findEdge(geometry.point(a), geometry.point(b)) for a, b in joining]:
                group.add(found)
