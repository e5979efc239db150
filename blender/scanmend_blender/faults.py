"""Check: finds a mesh's faults, and selects those of one kind."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import bpy
import numpy as np

import scanmend

from .attributes import read, read_attribute
from .edges import keys_of
from .modes import chosen_objects, object_mode
from .run import Run
from .target import Target, read_targets

# For each of the library's kinds of fault, its label and the figure that counts it.
KINDS = {
    "holes": ("Holes", "holes"),
    "debris": ("Debris", "debris"),
    "non_manifold": ("Non-manifold edges", "non_manifold_edges"),
    "self_intersections": ("Self-intersections", "self_intersections"),
}
OF_FACES = ("debris", "self_intersections")


@dataclass(frozen=True)
class Finding:
    vertices: int
    faces: int
    info: scanmend.Info

    def line(self, kind: str) -> str:
        label, figure = KINDS[kind]
        count = self.info.figures[figure]
        return f"{label}: " + ("too many to count" if count is None else f"{count:,}")


# For each mesh that was checked.
findings: dict[int, Finding] = {}


def finding_of(thing: Any) -> Finding | None:
    """Quick enough for a panel, so it sees only a change in the counts."""
    found, mesh = findings.get(thing.data.session_uid), thing.data
    return found if found and (found.vertices, found.faces) == (len(mesh.vertices), len(mesh.polygons)) else None


class Checking(Run):
    def __init__(self, context: Any) -> None:
        def start(target: Target) -> scanmend.Job:
            return target.load(scanmend.Job("info", no_noise=True)).start()

        targets, warnings = read_targets(chosen_objects(context), "info", "OBJECT", {})
        super().__init__([(target, partial(start, target)) for target in targets], warnings)

    def write(self, context: Any, work: list[tuple[Target, scanmend.Job]]) -> None:
        for target, job in work:
            counts = len(target.positions), len(target.polygons.sizes)
            findings[target.identity[1]] = Finding(*counts, scanmend.Info.of(job))

    def summary(self, target: Target, report: scanmend.Report) -> str:
        """The library's speaks of the command's flags."""
        return "; ".join(map(findings[target.identity[1]].line, KINDS))


def select_in(mesh: Any, polygons: scanmend.Polygons, fault: scanmend.Fault, by_faces: bool) -> bool:
    """Reveals what it selects, or Edit Mode would not. Returns whether every vertex lies on a selected edge."""
    ends, faces = read_attribute(mesh, ".edge_verts", "INT32_2D"), np.zeros(len(polygons.sizes), bool)
    faces[fault.faces] = by_faces
    edges, vertices = np.isin(keys_of(ends), keys_of(fault.edges)), np.zeros(len(mesh.vertices), bool)
    edges[read_attribute(mesh, ".corner_edge", "INT")[np.repeat(faces, polygons.sizes)]] = True
    vertices[ends[edges]] = True
    is_on_edges, vertices[fault.vertices] = bool(vertices[fault.vertices].all()), True
    for elements, chosen in (mesh.vertices, vertices), (mesh.edges, edges), (mesh.polygons, faces):
        elements.foreach_set("hide", read(elements, "hide", bool) & ~chosen)
        elements.foreach_set("select", chosen)
    return is_on_edges


class Selecting(Checking):
    """It checks again, as the meshes may have been edited since."""

    def __init__(self, context: Any, kind: str) -> None:
        self.kind = kind
        super().__init__(context)

    def write(self, context: Any, work: list[tuple[Target, scanmend.Job]]) -> None:
        super().write(context, work)
        faults = {target: findings[target.identity[1]].info.faults[self.kind] for target, _ in work}
        by_faces = self.kind in OF_FACES
        with object_mode(context):
            on_edges = [select_in(each.find_unchanged().data, each.polygons, faults[each], by_faces) for each in faults]
            # Selected by their vertices, faults would take in the sound edges and faces between them.
            by_edges = all(on_edges) and not by_faces
            context.tool_settings.mesh_select_mode = (not (by_edges or by_faces), by_edges, by_faces)
        context.view_layer.objects.active = work[0][0].find()
        bpy.ops.object.mode_set(mode="EDIT")
