"""Gives a mesh a result's vertices and faces, and new geometry its share of all that the old had."""

from __future__ import annotations

from typing import Any

import bmesh
import numpy as np
from numpy.typing import NDArray

import scanmend

from .attributes import LAYOUTS, read, read_attribute, read_groups, spread, write_attribute
from .edges import parting_edges, rebuilt_edges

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
        self.is_new, self.is_added = np.zeros((2, len(self.faces.sizes)), bool)
        self.is_new[job.output("new_faces")] = self.is_added[job.output("added_faces")] = True
        had_faces, count = in_place and len(data.polygons) > 0, len(data.attributes["position"].data)
        self.fills = had_faces and bool(self.is_added.any())
        survivors = np.full(count, -1)
        survivors[self.sources["POINT"][: self.old_vertices]] = np.arange(self.old_vertices)
        old_edges = survivors[read_attribute(data, ".edge_verts", "INT32_2D")[: None if had_faces else 0]]
        corner_edges = read_attribute(data, ".corner_edge", "INT")[: None if had_faces else 0]
        is_loose = np.bincount(corner_edges, minlength=len(old_edges)) == 0
        # One more than each index, so that `taken` gives -1 for none.
        source_edges = taken(corner_edges + 1, job.output("source_edges")) - 1
        self.edges = rebuilt_edges(old_edges, is_loose, self.faces, source_edges)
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
        if had_faces and self.old_vertices < count:
            self.mark_partings(data)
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

    def mark_partings(self, data: Any) -> None:
        """Edges that replace others are seams and sharp where the UVs and the normals part, if any edge was."""
        carried = {name: values for name, *_, values in self.attributes}
        standing = np.repeat(~self.is_added, self.faces.sizes)
        smooth = np.repeat(~carried.get("sharp_face", np.zeros_like(self.is_new)), self.faces.sizes)
        for name in carried.keys() & {"sharp_edge", "uv_seam", ".uv_seam"}:
            if name == "sharp_edge":
                normals = self.job.carry("corners", read(data.corner_normals, "vector", np.float32, 3))
                parts = parting_edges(self.edges, self.faces, normals, standing & smooth)
            elif data.uv_layers.active:
                parts = parting_edges(self.edges, self.faces, carried[data.uv_layers.active.name], standing)
            else:
                continue
            carried[name] |= parts & (self.edges.sources < 0)

    def is_changed(self) -> NDArray[Any]:
        """For each corner, whether its face is new or was turned over."""
        starts, sources = np.cumsum(self.faces.sizes) - self.faces.sizes, self.job.output("source_corners")
        return np.repeat(self.is_new | (sources[starts + 1] != sources[starts] + 1), self.faces.sizes)

    def members(self, weights: NDArray[Any], first: int) -> list[tuple[int, float]]:
        carried = self.job.carry("vertices", weights)
        members = np.flatnonzero(carried[first:]) + first
        return list(zip(members.tolist(), carried[members].tolist()))

    def write(self, thing: Any, face_group: str | None) -> None:
        """All but the positions."""
        mesh = thing.data
        self.resize(mesh)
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
            write_attribute(mesh, face_group, "BOOLEAN", "FACE", self.is_added | earlier)
        if self.selected is not None:
            self.write_selection(mesh, self.selected)

    def resize(self, mesh: Any) -> None:
        """Leaves it with the result's vertices, and with no more edges and faces than the result has."""
        count = len(self.sources["POINT"])
        held = len(mesh.edges), len(mesh.loops), len(mesh.polygons)
        due = len(self.edges.ends), len(self.faces.corners), len(self.faces.sizes)
        shrinks = bool(mesh.polygons) and any(np.greater(held, due))
        if len(mesh.vertices) <= self.old_vertices and not (shrinks or mesh.shape_keys):
            mesh.vertices.add(count - len(mesh.vertices))
            return
        # Only bmesh can drop anything, and lengthen shape keys.
        edited: Any = bmesh.new()
        edited.from_mesh(mesh)
        dropped = np.setdiff1d(np.arange(len(mesh.vertices)), self.sources["POINT"][: self.old_vertices])
        edited.verts.ensure_lookup_table()
        strays = [edited.verts[vertex] for vertex in dropped.tolist()]
        for _ in range(count - self.old_vertices):
            edited.verts.new()
        if shrinks:
            bmesh.ops.delete(edited, geom=edited.edges[:], context="EDGES_FACES")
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
        """Added faces become the selection. Otherwise it covers what it did."""
        if len(self.faces.sizes):
            carried = {name: values for name, *_, values in self.attributes if not self.fills}
            faces = self.is_added if self.fills else carried.get(".select_poly", np.zeros_like(self.is_new))
            edges = carried.get(".select_edge", np.zeros(len(self.edges.ends), bool))
            corners, vertices = np.repeat(faces, self.faces.sizes), vertices & (not self.fills)
            edges[self.edges.of_corner[corners]] = vertices[self.faces.corners[corners]] = True
            mesh.polygons.foreach_set("select", faces)
            mesh.edges.foreach_set("select", edges)
        mesh.vertices.foreach_set("select", vertices)
