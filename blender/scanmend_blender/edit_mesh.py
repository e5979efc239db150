"""Moves vertices within Edit Mode, at a cost that follows their number and not the mesh's."""

from __future__ import annotations

from typing import Any

import bmesh
import numpy as np

import scanmend

from . import heat_map
from .target import Target


def suffices(thing: Any) -> bool:
    """Whether nothing but the positions has to follow a move."""
    mesh = thing.data
    return bool(
        thing.mode == "EDIT"
        and len(mesh.polygons)
        and not (mesh.shape_keys or mesh.has_custom_normals or heat_map.is_shown(mesh))
    )


class EditedMoves:
    """It refuses, when it is made, if a vertex to move is not where it was."""

    def __init__(self, target: Target, job: scanmend.Job) -> None:
        self.mesh, self.target = target.find().data, target
        # Its vertices can be used only for as long as it is held.
        self.edited: Any = bmesh.from_edit_mesh(self.mesh)
        edited = self.edited
        if (len(edited.verts), len(edited.faces)) != (len(target.positions), len(target.polygons.sizes)):
            raise target.changed()
        edited.verts.ensure_lookup_table()
        self.chosen = np.flatnonzero(target.weights)  # type: ignore[arg-type]
        self.seen = np.nan_to_num(job.output()[self.chosen] - target.true_shape[self.chosen])
        self.vertices = [edited.verts[vertex] for vertex in self.chosen.tolist()]
        if not np.array_equal([each.co[:] for each in self.vertices], target.positions[self.chosen], equal_nan=True):
            raise target.changed()

    def write(self) -> None:
        positions, seen = self.target.positions.copy(), np.zeros(self.target.positions.shape, np.float32)
        seen[self.chosen] = self.seen
        positions[self.chosen] += self.target.unstretched(self.seen)
        for vertex, place in zip(self.vertices, positions[self.chosen].tolist()):
            vertex.co = place
        bmesh.update_edit_mesh(self.mesh, destructive=False)
        heat_map.last_moves[self.mesh.session_uid] = positions, seen
