"""Gives a mesh a result's vertices and faces, and new geometry its share of all that the old had."""

from __future__ import annotations

from typing import Any

import bmesh
import numpy as np
from numpy.typing import NDArray

import scanmend

from .attributes import LAYOUTS, read, read_attribute, read_groups, spread, write_attribute
from .edges import rebuilt_edges

# Written from the result itself.
NOT_CARRIED = ("position", ".edge_verts", ".corner_vert", ".corner_edge", "custom_normal")
# Marks on single vertices, and UV pins, which must not spread to new vertices.
MARKS = ("crease_vert", "bevel_weight_vert", ".pn.")


def taken(values: NDArray[Any], sources: NDArray[Any]) -> NDArray[Any]:
    """Zero where there is no source."""
    return np.asarray(np.concatenate([values, np.zeros((1, *values.shape[1:]), values.dtype)])[sources])


class Rebuild:
    """Reads all of `source` when it is made, so that `write` may then change that very mesh."""

    def __init__(self, source: Any, job: scanmend.Job, in_place: bool) -> None:
        self.job, data = job, source.data
        self.faces = scanmend.Polygons(job.output("corners"), job.output("face_sizes"))
        self.sources = {"POINT": job.output("source_vertices")}
        self.old_vertices = len(self.sources["POINT"]) - len(job.output("blend_vertices"))
        self.is_new = np.zeros(len(self.faces.sizes), bool)
        self.is_new[job.output("new_faces")] = True
        had_faces = in_place and len(data.polygons) > 0
        self.fills = had_faces and (~self.is_new).sum() == len(data.polygons)
        old_edges = read_attribute(data, ".edge_verts", "INT32_2D")[: None if had_faces else 0]
        # One more than each index, so that `taken` gives -1 for none.
        corner_edges = read_attribute(data, ".corner_edge", "INT")[: None if had_faces else 0] + 1
        self.edges = rebuilt_edges(old_edges, self.faces, taken(corner_edges, job.output("source_edges")) - 1)
        if had_faces:
            self.sources |= {
                "EDGE": self.edges.sources,
                "FACE": job.output("source_faces"),
                "CORNER": job.output("source_corners"),
            }
        layers = [(each.name, each.data_type, each.domain) for each in data.attributes]
        self.attributes = [
            (name, kind, domain, self.carried(name, kind, domain, read_attribute(data, name, kind)))
            for name, kind, domain in layers
            if name not in NOT_CARRIED and domain in self.sources and (in_place or not name.startswith("."))
        ]
        count = len(data.attributes["position"].data)
        groups, first = read_groups(source), self.old_vertices if in_place else 0
        self.groups = {name: self.members(spread(group, count), first) for name, group in groups.items()}
        self.selected = job.carry("vertices", read(data.vertices, "select", bool) * 1.0) > 0.999 if in_place else None

    def carried(self, name: str, kind: str, domain: str, values: NDArray[Any]) -> NDArray[Any]:
        sources = self.sources[domain]
        if name.startswith(MARKS) and domain in ("POINT", "CORNER"):
            vertices = self.faces.corners if domain == "CORNER" else np.arange(len(sources))
            return taken(values, np.where(vertices < self.old_vertices, sources, -1))
        if LAYOUTS[kind][3] and domain in ("POINT", "CORNER"):
            return self.job.carry("corners" if domain == "CORNER" else "vertices", values)
        return taken(values, sources)

    def members(self, weights: NDArray[Any], first: int) -> list[tuple[int, float]]:
        carried = self.job.carry("vertices", weights)
        members = np.flatnonzero(carried[first:]) + first
        return list(zip(members.tolist(), carried[members].tolist()))

    def write(self, thing: Any, face_group: str | None) -> None:
        """All but the positions."""
        mesh = thing.data
        self.resize_vertices(mesh)
        if len(self.faces.sizes):
            self.write_faces(mesh)
        for name, kind, domain, values in self.attributes:
            write_attribute(mesh, name, kind, domain, values)
        for name, members in self.groups.items():
            group = thing.vertex_groups.get(name) or thing.vertex_groups.new(name=name)
            for vertex, weight in members:
                group.add([vertex], weight, "REPLACE")
        if face_group and self.fills:
            earlier = face_group in mesh.attributes and read_attribute(mesh, face_group, "BOOLEAN")
            write_attribute(mesh, face_group, "BOOLEAN", "FACE", self.is_new | earlier)
        if self.selected is not None:
            self.write_selection(mesh, self.selected)

    def resize_vertices(self, mesh: Any) -> None:
        count = len(self.sources["POINT"])
        if len(mesh.vertices) <= self.old_vertices and not mesh.shape_keys:
            mesh.vertices.add(count - len(mesh.vertices))
            return
        # Only bmesh can drop vertices, and lengthen shape keys.
        edited: Any = bmesh.new()
        edited.from_mesh(mesh)
        dropped = np.setdiff1d(np.arange(len(mesh.vertices)), self.sources["POINT"][: self.old_vertices])
        edited.verts.ensure_lookup_table()
        strays = [edited.verts[vertex] for vertex in dropped.tolist()]
        for _ in range(count - self.old_vertices):
            edited.verts.new()
        bmesh.ops.delete(edited, geom=strays, context="VERTS")
        edited.to_mesh(mesh)
        edited.free()

    def write_faces(self, mesh: Any) -> None:
        mesh.edges.add(len(self.edges.ends) - len(mesh.edges))
        mesh.loops.add(len(self.faces.corners) - len(mesh.loops))
        mesh.polygons.add(len(self.faces.sizes) - len(mesh.polygons))
        mesh.polygons.foreach_set("loop_start", np.cumsum(self.faces.sizes, dtype=np.int32) - self.faces.sizes)
        write_attribute(mesh, ".edge_verts", "INT32_2D", "EDGE", self.edges.ends)
        write_attribute(mesh, ".corner_vert", "INT", "CORNER", self.faces.corners)
        write_attribute(mesh, ".corner_edge", "INT", "CORNER", self.edges.of_corner)

    def write_selection(self, mesh: Any, vertices: NDArray[Any]) -> None:
        """Patches become the selection. Otherwise it covers what it did."""
        if len(self.faces.sizes):
            carried = {name: values for name, *_, values in self.attributes if not self.fills}
            faces = self.is_new if self.fills else carried.get(".select_poly", np.zeros_like(self.is_new))
            edges = carried.get(".select_edge", np.zeros(len(self.edges.ends), bool))
            corners, vertices = np.repeat(faces, self.faces.sizes), vertices & (not self.fills)
            edges[self.edges.of_corner[corners]] = vertices[self.faces.corners[corners]] = True
            mesh.polygons.foreach_set("select", faces)
            mesh.edges.foreach_set("select", edges)
        mesh.vertices.foreach_set("select", vertices)
