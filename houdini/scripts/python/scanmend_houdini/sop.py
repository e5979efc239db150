"""Cooks the Scanmend SOP."""

from __future__ import annotations

from typing import Any, cast

import hou
import numpy as np
from numpy.typing import NDArray

import scanmend

from .geometry import Topology, read_floats, read_positions, read_topology
from .normals import refresh_normals

SETTINGS_VERSION = 1


def cook(node: hou.SopNode) -> None:
    if node.evalParm("settings_version") != SETTINGS_VERSION:
        raise hou.NodeError("This node was saved by a newer scanmend: update the package")
    geometry = cast("hou.Geometry", node.geometry())
    if not geometry.intrinsicValue("vertexcount"):
        node.addWarning("The input has no polygons, so nothing changed")
        return
    topology = read_topology(geometry)
    if not topology.on_polygon.all():
        node.addWarning("Primitives other than closed polygons were passed through: Unpack or Convert them first")
    if not topology.on_polygon.any():
        return
    before = read_positions(geometry)
    try:
        job = new_job(node).set_mesh(before, topology.polygons, read_weights(node, geometry, topology, len(before)))
        # Escape raises in `updateProgress`, which cancels the job and goes on to Houdini.
        with hou.InterruptableOperation("Scanmend") as operation:
            report = job.start().wait(operation.updateProgress)
    except scanmend.Error as fault:
        raise hou.NodeError(str(fault)) from None
    after = job.output()
    geometry.setPointFloatAttribValuesFromString("P", after.tobytes(), hou.numericData.Float64)
    refresh_normals(geometry, topology, before, after)
    node.addMessage(report.summary)


def new_job(node: hou.SopNode) -> scanmend.Job:
    name, values = str(node.evalParm("operation")), {}
    for operation in scanmend.operations():
        for parameter in operation.parameters if operation.name == name else ():
            value: Any = node.evalParm(f"{name}_{parameter.name}")
            values[parameter.name] = (value or None) if parameter.kind == "file" else value
    return scanmend.Job(name, threads=hou.maxThreads(), **values)


def read_weights(node: hou.SopNode, geometry: hou.Geometry, topology: Topology, count: int) -> NDArray[Any]:
    weights = np.ones(count)
    if name := str(node.evalParm("mask")).strip():
        mask = geometry.findPointAttrib(name)
        if mask is None or mask.size() != 1 or mask.dataType() != hou.attribData.Float:
            raise hou.NodeError(f'The mask "{name}" is not a point attribute with one float')
        weights = read_floats(geometry.pointFloatAttribValuesAsString(name, hou.numericData.Float64), 1)[:, 0].clip(
            0, 1
        )
    # Houdini's glob functions refuse the empty pattern, which here means everything.
    if pattern := str(node.evalParm("group")).strip():
        weights *= np.isin(np.arange(count), group_points(geometry, topology, pattern, str(node.evalParm("grouptype"))))
    weights[topology.points[~topology.on_polygon]] = 0
    return weights


def group_points(geometry: hou.Geometry, topology: Topology, pattern: str, group_type: str) -> NDArray[Any]:
    try:
        if group_type == "points":
            return np.array([point.number() for point in geometry.globPoints(pattern)])
        return np.asarray(
            topology.points[np.isin(topology.prims, [prim.number() for prim in geometry.globPrims(pattern)])]
        )
    except hou.OperationFailed:
        raise hou.NodeError(f'"{pattern}" is not a group of {group_type}: check Group and Group Type') from None
