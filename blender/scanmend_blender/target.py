"""A Blender mesh or point cloud as arrays."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

import scanmend

from .attributes import LAYOUTS, read, read_corners, read_groups, read_positions, spread

OBJECT_TYPES = ("MESH", "POINTCLOUD")
# Where Blender's PLY importer puts a cloud's.
CLOUD_NORMALS = "normal"
# An object squashed further than this along one axis has lost its shape.
FLATTEST = 1e-6


class Refusal(Exception):
    """A reason, for the user, why nothing was changed."""


def world_matrix(thing: Any) -> NDArray[Any]:
    return np.array(thing.matrix_world, np.float64)[:3, :3]


def stretch_of(thing: Any) -> NDArray[Any]:
    """The object's world matrix, less its rotation and mirroring, which do not change its shape."""
    _, lengths, axes = np.linalg.svd(world_matrix(thing))
    return np.asarray(axes.T @ np.diag(lengths) @ axes)


def has_attribute(data: Any, name: str, kind: str, domain: str) -> bool:
    found = data.attributes.get(name)
    return found is not None and (found.data_type, found.domain) == (kind, domain)


def may_rebuild(operation: str, settings: dict[str, Any]) -> bool:
    return operation not in ("denoise", "learn") or bool(settings.get("remove_outliers"))


def kind_of(thing: Any) -> str:
    return "mesh" if thing.type == "MESH" and len(thing.data.polygons) else "point cloud"


def reason_to_skip(thing: Any, operation: str, editing: bool, settings: dict[str, Any]) -> str | None:
    data, lengths = thing.data, np.linalg.eigvalsh(stretch_of(thing))
    has_faces, vertex_group, group = len(read_corners(data)), settings.get("vertex_group"), settings.get("group", "")
    if operation not in ("reconstruct", "learn") and (not data.is_editable or data.override_library):
        return "is linked from another file: make its mesh local first"
    if not len(read_positions(data)):
        return "is empty"
    if not has_faces and operation in ("fill", "learn"):
        return "has no faces: reconstruct a mesh from it first"
    if operation in ("fill", "restore", "upsample") and any(each.type == "MULTIRES" for each in thing.modifiers):
        return "has a Multiresolution modifier, whose detail cannot follow new faces: apply it first"
    if unknown := [
        each for each in data.attributes if each.data_type not in LAYOUTS and may_rebuild(operation, settings)
    ]:
        return f'has the attribute "{unknown[0].name}", whose type {unknown[0].data_type} this scanmend cannot carry'
    if lengths[0] <= FLATTEST * lengths[2]:
        return "is scaled to nothing along an axis"
    if vertex_group and vertex_group not in thing.vertex_groups:
        return f'has no vertex group "{vertex_group}"'
    if group in thing.vertex_groups.keys() + data.attributes.keys() and not has_attribute(
        data, group, "BOOLEAN", "FACE"
    ):
        return f'already uses the name "{group}": choose another group'
    if editing and not read(data.vertices, "select", bool).any():
        return "has no selected vertices"
    return None


def read_weights(thing: Any, editing: bool, vertex_group: str) -> NDArray[Any] | None:
    weights = read(thing.data.vertices, "select", bool) if editing else None
    if not vertex_group:
        return weights
    in_group = spread(read_groups(thing)[vertex_group], len(thing.data.vertices))
    return in_group if weights is None else in_group * weights


class Target:
    """Copies of one object's arrays. It keeps no reference to Blender's data, which undo would break."""

    def __init__(self, thing: Any, operation: str, editing: bool, settings: dict[str, Any]) -> None:
        data, is_mesh = thing.data, thing.type == "MESH"
        self.name, self.identity = thing.name, (thing.session_uid, data.session_uid)
        self.is_reconstructed = operation == "reconstruct"
        self.positions, corners = read_positions(data), read_corners(data)
        starts = read(data.polygons, "loop_start", np.int32) if len(corners) else corners
        self.polygons = scanmend.Polygons(corners, np.diff(starts, append=np.int32(len(corners))))
        self.weights = read_weights(thing, editing, settings.get("vertex_group", ""))
        self.stretch = stretch_of(thing)
        self.turn = world_matrix(thing) @ np.linalg.inv(self.stretch)
        if np.allclose(self.stretch, np.eye(3), rtol=0, atol=1e-6):  # a rotation, rounded to 32 bits
            self.stretch = np.eye(3)
        # With shape keys, what is seen is the reference key, which a script can leave unlike `position`.
        keys = data.shape_keys if is_mesh else None
        self.true_shape = (
            read(keys.reference_key.data, "co", np.float32, 3) if keys else self.positions
        ) @ self.stretch
        has_normals = not len(corners) and has_attribute(data, CLOUD_NORMALS, "FLOAT_VECTOR", "POINT")
        self.refreshes_normals = has_normals and settings.get("normals") is False

    def load(self, job: scanmend.Job) -> scanmend.Job:
        return job.set_mesh(self.true_shape, None if self.is_reconstructed else self.polygons, self.weights)

    def own_values(self, values: dict[str, Any]) -> dict[str, Any]:
        """The parameters, as they hold for this object."""
        own: dict[str, Any] = {"normals": True} if self.refreshes_normals else {}
        return {**values, **own, **({"view": values["view"] @ self.turn} if values.get("view") else {})}

    def find_unchanged(self) -> Any:
        objects: Any = (each for each in bpy.data.objects if each.data)
        thing = next((each for each in objects if (each.session_uid, each.data.session_uid) == self.identity), None)
        if (
            thing is None
            or read_positions(thing.data).tobytes() != self.positions.tobytes()
            or not np.array_equal(read_corners(thing.data), self.polygons.corners)
        ):
            raise Refusal(f"{self.name} changed during the run, so the result was dropped")
        return thing
