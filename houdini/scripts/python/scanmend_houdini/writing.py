"""Puts a job's result into the geometry."""

from __future__ import annotations

from typing import Any

import hou
import numpy as np
from numpy.typing import NDArray

import scanmend

from .geometry import Topology, read_positions, read_topology
from .normals import area_normals, refresh_normals, write_cloud_normals
from .rebuild import NewPolygons, add_points


def write_result(
    geometry: hou.Geometry, topology: Topology, used: NDArray[Any], job: scanmend.Job, settings: dict[str, Any]
) -> None:
    """`used` has the point that each of the job's input vertices is."""
    before = read_positions(geometry)
    points = add_points(geometry, job, used, len(before))
    after = read_positions(geometry).copy()
    touched = (after[points] != job.output()).any(axis=1) | (points >= len(before))
    after[points] = job.output()
    geometry.setPointFloatAttribValuesFromString("P", after.tobytes(), hou.numericData.Float64)

    if len(new_faces := job.output("new_faces")):
        # The kept polygons, then the new ones.
        sources = job.output("source_faces")
        sources = np.concatenate([np.delete(sources, new_faces), sources[new_faces]])
        firsts = np.cumsum(topology.polygons.sizes) - topology.polygons.sizes
        facing = np.vstack([area_normals(topology, before)[firsts], np.zeros(3)])[sources]
        added = NewPolygons(geometry, topology, job, points)
        if sources[-1] >= 0:
            added.inherit()
        if group := settings.get("group"):
            (geometry.findPrimGroup(group) or geometry.createPrimGroup(group)).add(added.prims)
        replaced = np.delete(topology.prims[topology.sources[firsts]], sources[: -len(new_faces)])
        if len(replaced):
            prims = geometry.prims()
            geometry.deletePrims([prims[number] for number in replaced.tolist()], True)
        now = read_topology(geometry)
        refresh_normals(geometry, now, lambda: np.repeat(facing, now.polygons.sizes, axis=0), after)
    elif len(topology.sources):
        refresh_normals(geometry, topology, lambda: area_normals(topology, before), after)
    elif len(normals := job.output("normals")):
        write_cloud_normals(geometry, points, normals, None if settings["normals"] else touched)

    if len(dropped := np.setdiff1d(used, points, assume_unique=True)):
        all_points = geometry.points()
        geometry.deletePoints([all_points[number] for number in dropped.tolist()])
