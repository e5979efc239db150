"""Cooks the Scanmend SOP."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import hou
import numpy as np
from numpy.typing import NDArray

import scanmend

from .geometry import Topology, is_one_float, read_floats, read_positions, read_topology
from .normals import is_vector, read_point_normals
from .outputs import write_displacement, write_fault_groups, write_floats
from .seams import read_seams
from .writing import write_moves, write_result

SETTINGS_VERSION = 2
# The operations whose points keep their identity, so that their moves can be told.
MOVING = ("denoise", "restore", "clean")
# Those that merge points, but not across seams.
MERGING = ("repair", "simplify", "clean")
# The keys of what the node keeps between cooks, which is not saved with the scene.
TOPOLOGY, ANALYSIS = "scanmend_topology", "scanmend_analysis"


def cook(node: hou.SopNode) -> None:
    if node.evalParm("settings_version") not in range(1, SETTINGS_VERSION + 1):
        raise hou.NodeError("This node was saved by a newer scanmend: update the package")
    geometry, name = cast("hou.Geometry", node.geometry()), str(node.evalParm("operation"))
    topology = read_topology(geometry, node.cachedUserData(TOPOLOGY))
    node.setCachedUserData(TOPOLOGY, topology)
    kept = node.cachedUserData(ANALYSIS) or scanmend.KeptAnalysis()
    node.setCachedUserData(ANALYSIS, kept if name == "denoise" else None)
    if not topology.on_polygon.all():
        node.addWarning("Primitives other than closed polygons were passed through: Unpack or Convert them first")
    try:
        if name != "check":
            mend(node, geometry, topology, name, kept)
        if name == "check" or node.evalParm("fault_groups"):
            check(node, geometry, read_topology(geometry, topology))
    except scanmend.Error as fault:
        raise hou.NodeError(str(fault)) from None


def finish(node: hou.SopNode, start: Callable[[], scanmend.Job]) -> scanmend.Job:
    # Escape raises in `updateProgress`, which cancels the job and goes on to Houdini.
    with hou.InterruptableOperation("Scanmend") as operation:
        report = (job := start()).wait(operation.updateProgress)
    node.addMessage(report.summary)
    for note in report.notes:
        node.addWarning(note)
    return job


def mend(node: hou.SopNode, geometry: hou.Geometry, topology: Topology, name: str, kept: scanmend.KeptAnalysis) -> None:
    positions = read_positions(geometry)
    used, is_cloud = np.arange(len(positions)), name == "reconstruct" or not topology.on_polygon.any()
    if is_cloud:
        used = np.setdiff1d(used, topology.points[~topology.on_polygon])
    if not len(used):
        node.addWarning("The input has no polygons and no free points, so nothing changed")
        return
    settings = read_settings(node, name, "point cloud" if is_cloud else "mesh")
    keywords = {**settings, **for_input(geometry, name, is_cloud), "threads": hou.maxThreads()}
    area, weights = (
        each[used] if each is not None and is_cloud else each
        for each in read_limits(node, geometry, topology, len(positions))
    )
    vertices, faces = (positions[used], None) if is_cloud else (positions, topology.polygons)
    normals = read_point_normals(geometry, used) if not topology.on_polygon.any() else None
    if name == "denoise":
        job = finish(
            node, lambda: kept.start(vertices, faces, weights=weights, area=area, point_normals=normals, **keywords)
        )
    else:
        loaded = scanmend.Job(name, **keywords).set_mesh(vertices, faces, weights).set_normals(normals)
        if name in MERGING and not is_cloud:
            loaded.set_seams(*read_seams(geometry, topology))
        job = finish(node, partial(start_learning, node, loaded) if name == "learn" else loaded.start)
    if name in MOVING and (attribute := str(node.evalParm("displacement_attribute")).strip()):
        write_displacement(geometry, attribute, positions, used, job)
    if name == "denoise" and (attribute := str(node.evalParm("noise_attribute")).strip()):
        write_floats(geometry, attribute, used, job.output("noise"), len(positions))
    if name == "denoise" and not is_cloud:
        write_moves(geometry, topology, used, job)
    elif name != "learn":
        write_result(geometry, topology, used, job, settings)


def check(node: hou.SopNode, geometry: hou.Geometry, topology: Topology) -> None:
    if not topology.on_polygon.any():
        node.addWarning("There are no polygons to check for faults")
        return
    job = scanmend.Job("info", threads=hou.maxThreads(), no_noise=True)
    job.set_mesh(read_positions(geometry), topology.polygons)
    write_fault_groups(geometry, topology, scanmend.Info.of(finish(node, job.start)))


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


def for_input(geometry: hou.Geometry, operation: str, is_cloud: bool) -> dict[str, Any]:
    """The normals that a cloud has are refreshed."""
    parameters = scanmend.describe(operation).parameters
    can_refresh = is_cloud and any(each.name == "normals" and each.applies("point cloud") for each in parameters)
    return {"normals": True} if can_refresh and is_vector(geometry.findPointAttrib("N")) else {}


def start_learning(node: hou.SopNode, job: scanmend.Job) -> scanmend.Job:
    dictionary, atlas = (str(node.evalParm(f"learn_{name}")) or None for name in ("output", "atlas"))
    if not dictionary:
        raise hou.NodeError("Choose the Output file for the dictionary")
    return job.add_scan().start_learn(dictionary, atlas)


def read_limits(
    node: hou.SopNode, geometry: hou.Geometry, topology: Topology, count: int
) -> tuple[NDArray[Any] | None, NDArray[Any] | None]:
    """The points that may move, and their weights under the mask.

    Either is None if nothing limits the work, which is not the same as choosing every hole.
    """
    free = np.ones(count, bool)
    # Houdini's glob functions refuse the empty pattern, which here means everything.
    if pattern := str(node.evalParm("group")).strip():
        free = np.isin(np.arange(count), group_points(geometry, topology, pattern, str(node.evalParm("grouptype"))))
    free[topology.points[~topology.on_polygon]] = False
    area = free if pattern or not (free.all() or free[topology.polygons.corners].all()) else None
    if not (name := str(node.evalParm("mask")).strip()):
        return area, area
    if not is_one_float(geometry.findPointAttrib(name)):
        raise hou.NodeError(f'The mask "{name}" is not a point attribute with one float')
    mask = read_floats(geometry.pointFloatAttribValuesAsString(name, hou.numericData.Float64), 1)[:, 0]
    return area, mask.clip(0, 1) * free


def group_points(geometry: hou.Geometry, topology: Topology, pattern: str, group_type: str) -> NDArray[Any]:
    try:
        if group_type == "points":
            return np.array([point.number() for point in geometry.globPoints(pattern)])
        return np.asarray(
            topology.points[np.isin(topology.prims, [prim.number() for prim in geometry.globPrims(pattern)])]
        )
    except hou.OperationFailed:
        raise hou.NodeError(f'"{pattern}" is not a group of {group_type}: check Group and Group Type') from None
