"""Cooks the Scanmend SOP."""

from __future__ import annotations

from typing import Any, cast

import hou
import numpy as np
from numpy.typing import NDArray

import scanmend

from .geometry import Topology, read_floats, read_positions, read_topology
from .normals import is_vector
from .writing import write_result

SETTINGS_VERSION = 2


def cook(node: hou.SopNode) -> None:
    if node.evalParm("settings_version") not in range(1, SETTINGS_VERSION + 1):
        raise hou.NodeError("This node was saved by a newer scanmend: update the package")
    geometry, name = cast("hou.Geometry", node.geometry()), str(node.evalParm("operation"))
    positions, topology = read_positions(geometry), read_topology(geometry)
    if not topology.on_polygon.all():
        node.addWarning("Primitives other than closed polygons were passed through: Unpack or Convert them first")
    used, is_cloud = np.arange(len(positions)), name == "reconstruct" or not topology.on_polygon.any()
    if is_cloud:
        used = np.setdiff1d(used, topology.points[~topology.on_polygon])
    if not len(used):
        node.addWarning("The input has no polygons and no free points, so nothing changed")
        return
    try:
        settings = read_settings(node, name, "point cloud" if is_cloud else "mesh")
        weights = read_weights(node, geometry, topology, len(positions))
        job = scanmend.Job(name, threads=hou.maxThreads(), **(settings | for_input(geometry, settings, is_cloud)))
        job.set_mesh(
            positions[used], None if is_cloud else topology.polygons, None if weights is None else weights[used]
        )
        # Escape raises in `updateProgress`, which cancels the job and goes on to Houdini.
        with hou.InterruptableOperation("Scanmend") as operation:
            report = (start_learning(node, job) if name == "learn" else job.start()).wait(operation.updateProgress)
    except scanmend.Error as fault:
        raise hou.NodeError(str(fault)) from None
    if name != "learn":
        write_result(geometry, topology, used, job, settings)
    node.addMessage(report.summary)
    for note in report.notes:
        node.addWarning(note)


def read_settings(node: hou.SopNode, operation: str, kind: str) -> dict[str, Any]:
    """Those that are hidden for this `kind` of input are None."""

    def value(parameter: scanmend.Parameter) -> Any:
        name = f"{operation}_{parameter.name}"
        if parameter.kind == "numbers":
            return node.evalParmTuple(name) if any(node.evalParmTuple(name)) else None
        stored = node.evalParm(name)
        return None if parameter.kind not in ("number", "flag") and stored in ("", parameter.unset) else stored

    parameters = [each for each in scanmend.describe(operation).parameters if not each.depth_only]
    values = {each.name: value(each) for each in parameters}
    # Version 1 had no auto, and its trained meant that.
    if values.get("method") == "trained" and node.evalParm("settings_version") == 1:
        values["method"] = "auto"
    return {
        each.name: values[each.name] if each.applies(kind, values.get("method", "auto")) else None
        for each in parameters
    }


def for_input(geometry: hou.Geometry, settings: dict[str, Any], is_cloud: bool) -> dict[str, Any]:
    """The normals that a cloud has are refreshed."""
    return {"normals": True} if is_cloud and "normals" in settings and is_vector(geometry.findPointAttrib("N")) else {}


def start_learning(node: hou.SopNode, job: scanmend.Job) -> scanmend.Job:
    dictionary, atlas = (str(node.evalParm(f"learn_{name}")) or None for name in ("output", "atlas"))
    if not dictionary:
        raise hou.NodeError("Choose the Output file for the dictionary")
    return job.add_scan().start_learn(dictionary, atlas)


def read_weights(node: hou.SopNode, geometry: hou.Geometry, topology: Topology, count: int) -> NDArray[Any] | None:
    """None if nothing limits the work, which is not the same as choosing every hole."""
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
    return weights if name or pattern or not weights[topology.polygons.corners].all() else None


def group_points(geometry: hou.Geometry, topology: Topology, pattern: str, group_type: str) -> NDArray[Any]:
    try:
        if group_type == "points":
            return np.array([point.number() for point in geometry.globPoints(pattern)])
        return np.asarray(
            topology.points[np.isin(topology.prims, [prim.number() for prim in geometry.globPrims(pattern)])]
        )
    except hou.OperationFailed:
        raise hou.NodeError(f'"{pattern}" is not a group of {group_type}: check Group and Group Type') from None
