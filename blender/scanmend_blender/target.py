"""A Blender mesh to arrays, and moved vertices back into it."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

import scanmend

DISPLACEMENT = "scanmend_displacement"
# An object squashed further than this along one axis has lost its shape.
FLATTEST = 1e-6


class Refusal(Exception):
    """A reason, for the user, why nothing was changed."""


def read(collection: Any, field: str, element: type, width: int = 1) -> NDArray[Any]:
    """`element` must be the stored type, or Blender converts value by value."""
    values: NDArray[Any] = np.empty(len(collection) * width, element)
    collection.foreach_get(field, values)
    return values.reshape(-1, width) if width > 1 else values


def read_positions(mesh: Any) -> NDArray[Any]:
    return read(mesh.attributes["position"].data, "vector", np.float32, 3)


def read_corners(mesh: Any) -> NDArray[Any]:
    return read(mesh.attributes[".corner_vert"].data, "value", np.int32)


def stretch_of(thing: Any) -> NDArray[Any]:
    """The object's world matrix, less its rotation and mirroring, which do not change its shape."""
    _, lengths, axes = np.linalg.svd(np.array(thing.matrix_world, np.float64)[:3, :3])
    return np.asarray(axes.T @ np.diag(lengths) @ axes)


def reason_to_skip(thing: Any, editing: bool, vertex_group: str) -> str | None:
    lengths = np.linalg.eigvalsh(stretch_of(thing))
    if not thing.data.is_editable or thing.data.override_library:
        return "is linked from another file: make its mesh local first"
    if not thing.data.polygons:
        return "has no faces"
    if lengths[0] <= FLATTEST * lengths[2]:
        return "is scaled to nothing along an axis"
    if vertex_group and vertex_group not in thing.vertex_groups:
        return f'has no vertex group "{vertex_group}"'
    if editing and not read(thing.data.vertices, "select", bool).any():
        return "has no selected vertices"
    return None


def read_weights(thing: Any, editing: bool, vertex_group: str) -> NDArray[Any] | None:
    weights = read(thing.data.vertices, "select", bool) if editing else None
    if not vertex_group:
        return weights
    group, in_group = thing.vertex_groups[vertex_group].index, np.zeros(len(thing.data.vertices), np.float32)
    for vertex in thing.data.vertices:
        for membership in vertex.groups:
            if membership.group == group:
                in_group[vertex.index] = membership.weight
    return in_group if weights is None else in_group * weights


def refresh_custom_normals(mesh: Any, before: NDArray[Any], moved: NDArray[Any]) -> None:
    """Custom normals would keep the old noise, so corners that moved get Blender's own."""
    with bpy.context.temp_override(mesh=mesh):
        bpy.ops.mesh.customdata_custom_splitnormals_clear()
    if not moved.all():
        mesh.normals_split_custom_set(
            np.where(moved[:, None], read(mesh.corner_normals, "vector", np.float32, 3), before)
        )


class Target:
    """Copies of one mesh's arrays. It keeps no reference to Blender's data, which undo would break."""

    def __init__(self, thing: Any, editing: bool, vertex_group: str) -> None:
        mesh = thing.data
        self.name, self.mesh_id = thing.name, mesh.session_uid
        self.positions = read_positions(mesh)
        corners = read_corners(mesh)
        starts = read(mesh.polygons, "loop_start", np.int32)
        self.polygons = scanmend.Polygons(corners, np.diff(starts, append=np.int32(len(corners))))
        self.weights = read_weights(thing, editing, vertex_group)
        self.stretch = stretch_of(thing)
        if np.allclose(self.stretch, np.eye(3), rtol=0, atol=1e-6):  # a rotation, rounded to 32 bits
            self.stretch = np.eye(3)
        # With shape keys, what is seen is the reference key, which a script can leave unlike `position`.
        basis = read(mesh.shape_keys.reference_key.data, "co", np.float32, 3) if mesh.shape_keys else self.positions
        self.true_shape = basis @ self.stretch

    def find_unchanged(self) -> Any:
        mesh = next((mesh for mesh in bpy.data.meshes if mesh.session_uid == self.mesh_id), None)
        if (
            mesh is None
            or len(mesh.loops) != len(self.polygons.corners)
            or read_positions(mesh).tobytes() != self.positions.tobytes()
            or not np.array_equal(read_corners(mesh), self.polygons.corners)
        ):
            raise Refusal(f"{self.name} changed during the run, so the result was dropped")
        return mesh

    def write(self, mesh: Any, result: NDArray[Any], store_displacement: bool) -> None:
        seen_moves = np.nan_to_num(result - self.true_shape, copy=False)  # a loose vertex may be NaN
        moves = seen_moves @ np.linalg.inv(self.stretch)
        normals = read(mesh.corner_normals, "vector", np.float32, 3) if mesh.has_custom_normals else None
        mesh.attributes["position"].data.foreach_set("vector", (self.positions + moves).astype(np.float32).ravel())
        for key in mesh.shape_keys.key_blocks if mesh.shape_keys else ():
            key.data.foreach_set("co", (read(key.data, "co", np.float32, 3) + moves).astype(np.float32).ravel())
        if store_displacement:
            if DISPLACEMENT in mesh.attributes:
                mesh.attributes.remove(mesh.attributes[DISPLACEMENT])
            distances = np.linalg.norm(seen_moves, axis=1).astype(np.float32)
            mesh.attributes.new(DISPLACEMENT, "FLOAT", "POINT").data.foreach_set("value", distances)
        mesh.update()
        if normals is not None and moves.any():
            refresh_custom_normals(mesh, normals, moves.any(axis=1)[self.polygons.corners])
