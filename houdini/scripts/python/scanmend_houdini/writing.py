"""Puts a job's result into the geometry."""

from __future__ import annotations

from typing import Any

import hou
import numpy as np
from numpy.typing import NDArray

import scanmend

from .geometry import Topology, read_positions, read_topology
from .normals import Normals, rows_of, write_cloud_normals
from .rebuild import NewPolygons, add_points, changed_faces


def write_moves(geometry: hou.Geometry, topology: Topology, used: NDArray[Any], job: scanmend.Job) -> None:
    """For a mesh whose points only moved, as for each new strength."""
    normals = Normals(geometry, topology, used, job)
    geometry.setPointFloatAttribValuesFromString("P", job.output().tobytes(), hou.numericData.Float64)
    if normals.fresh:
        normals.write(topology, used, np.arange(len(topology.polygons.sizes)))


def write_result(
    geometry: hou.Geometry, topology: Topology, used: NDArray[Any], job: scanmend.Job, settings: dict[str, Any]
) -> None:
    """`used` has the point that each of the job's input vertices is."""
    before = read_positions(geometry)
    has_faces = len(job.output("face_sizes")) > 0
    stored_normals = Normals(geometry, topology, used, job) if has_faces else None
    points = add_points(geometry, job, used, len(before))
    after = read_positions(geometry).copy()
    touched = (after[points] != job.output()).any(axis=1) | (points >= len(before))
    after[points] = job.output()
    geometry.setPointFloatAttribValuesFromString("P", after.tobytes(), hou.numericData.Float64)

    if stored_normals:
        is_changed = changed_faces(topology, job, points)
        now = write_polygons(geometry, topology, job, points, is_changed, settings.get("group"))
        stored_normals.write(now, points, np.argsort(is_changed, kind="stable"))
    elif len(normals := job.output("normals")):
        write_cloud_normals(geometry, points, normals, None if settings["normals"] else touched)

    is_dropped = np.zeros(len(after), bool)
    is_dropped[used] = True
    is_dropped[points] = is_dropped[topology.points[~topology.on_polygon]] = False
    if len(dropped := np.flatnonzero(is_dropped)):
        all_points = geometry.points()
        geometry.deletePoints([all_points[number] for number in dropped.tolist()])


def write_polygons(
    geometry: hou.Geometry,
    before: Topology,
    job: scanmend.Job,
    points: NDArray[Any],
    is_changed: NDArray[Any],
    group: str | None,
) -> Topology:
    """A polygon that is not as it was is made anew, after the others. Returns what there is then."""
    sources = job.output("source_faces")
    gone = np.delete(rows_of(before, points)["prim"], sources[~is_changed])
    if is_changed.any():
        made = NewPolygons(geometry, before, job, points, is_changed)
        if sources[-1] >= 0:
            made.inherit()
        if group and (added := len(job.output("added_faces"))):
            (geometry.findPrimGroup(group) or geometry.createPrimGroup(group)).add(made.prims[-added:])
    if len(gone):
        prims = geometry.prims()
        geometry.deletePrims([prims[number] for number in gone.tolist()], True)
    return read_topology(geometry) if is_changed.any() or len(gone) else before
