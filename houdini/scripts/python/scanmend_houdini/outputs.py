"""What the node can write beside its result: how far points moved, their noise, and groups of faults."""

from __future__ import annotations

from typing import Any

import hou
import numpy as np
from numpy.typing import NDArray

import scanmend

from .geometry import Topology, is_one_float

# Of the library's kinds of fault, those that are points and edges. The others are primitives.
ALONG_EDGES = ("holes", "non_manifold")


def write_floats(geometry: hou.Geometry, name: str, points: NDArray[Any], values: NDArray[Any], count: int) -> None:
    """The other points get 0."""
    if (found := geometry.findPointAttrib(name)) is None:
        try:
            geometry.addAttrib(hou.attribType.Point, name, 0.0)
        except hou.OperationFailed:
            raise hou.NodeError(f'"{name}" cannot be the name of an attribute') from None
    elif not is_one_float(found):
        raise hou.NodeError(f'The point attribute "{name}" holds something else than one float: choose another name')
    column = np.zeros(count)
    column[points] = values
    geometry.setPointFloatAttribValuesFromString(name, column.tobytes(), hou.numericData.Float64)


def write_displacement(
    geometry: hou.Geometry, name: str, before: NDArray[Any], used: NDArray[Any], job: scanmend.Job
) -> None:
    """On the input's points, so that new ones then get theirs from their surroundings."""
    result = job.output()
    kept = used[job.output("source_vertices")[: len(result) - len(job.output("blend_vertices"))]]
    lengths = np.linalg.norm(result[: len(kept)] - before[kept], axis=1)
    write_floats(geometry, name, kept, np.nan_to_num(lengths), len(before))


def write_fault_groups(geometry: Any, topology: Topology, info: scanmend.Info) -> None:
    """Each replaces a group of its name, and is there even if it is empty."""
    prims = topology.prims[topology.sources[np.cumsum(topology.polygons.sizes) - topology.polygons.sizes]]
    for kind, fault in info.faults.items():
        name = f"scanmend_{kind}"
        for find in geometry.findPointGroup, geometry.findEdgeGroup, geometry.findPrimGroup:
            if (earlier := find(name)) is not None:
                earlier.destroy()
        if kind in ALONG_EDGES:
            edges = [geometry.findEdge(*map(geometry.point, ends)) for ends in fault.edges.tolist()]
            geometry.createPointGroup(name).add(list(map(geometry.point, fault.vertices.tolist())))
            # A diagonal that cuts a polygon into triangles is no edge to Houdini.
            geometry.createEdgeGroup(name).add([edge for edge in edges if edge is not None])
        else:
            geometry.createPrimGroup(name).add(list(map(geometry.prim, prims[fault.faces].tolist())))
