"""A Blender mesh or point cloud as arrays."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

import scanmend

from .attributes import LAYOUTS, read, read_attribute, read_corners, read_positions, read_seams, read_sizes
from .modes import limiting_group, mode_weights, readable, within_group

ONLY_READ = ("info", "learn", "teach")
# The operations that merge vertices, but not across seams.
MERGING = ("repair", "simplify", "clean")
NEED_FACES = ("fill", "repair", "simplify", *ONLY_READ)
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
    return operation not in ("denoise", *ONLY_READ) or bool(settings.get("remove_outliers"))


def kind_of(thing: Any) -> str:
    return "mesh" if thing.type == "MESH" and len(thing.data.polygons) else "point cloud"


def makes_a_mesh(operation: str, kind: str) -> bool:
    """In a new object, from points alone."""
    return operation == "reconstruct" or (operation == "clean" and kind == "point cloud")


def reason_to_skip(thing: Any, data: Any, operation: str, mode: str, settings: dict[str, Any]) -> str | None:
    lengths, kind = np.linalg.eigvalsh(stretch_of(thing)), kind_of(thing)
    vertex_group, group = settings.get("vertex_group"), settings.get("group", "")
    edits, rebuilds = operation not in ONLY_READ and not makes_a_mesh(operation, kind), may_rebuild(operation, settings)
    if edits and (not thing.data.is_editable or thing.data.override_library):
        return "is linked from another file: make its mesh local first"
    if thing.use_dynamic_topology_sculpting:
        return "is being sculpted with Dyntopo, which keeps the mesh to itself: switch that off first"
    if not len(data.vertices if thing.type == "MESH" else data.points):
        return "is empty"
    if kind != "mesh" and operation in NEED_FACES:
        return "has no faces: reconstruct a mesh from it first"
    if edits and any(each.type == "MULTIRES" for each in thing.modifiers):
        if rebuilds:
            return "has a Multiresolution modifier, whose detail cannot follow new faces: apply it first"
        if mode == "SCULPT" or settings.get("live"):
            return "has a Multiresolution modifier, which holds the sculpt mask and must come first: apply it"
    if unknown := [each for each in data.attributes if each.data_type not in LAYOUTS and rebuilds]:
        return f'has the attribute "{unknown[0].name}", whose type {unknown[0].data_type} this scanmend cannot carry'
    if lengths[0] <= FLATTEST * lengths[2]:
        return "is scaled to nothing along an axis"
    if vertex_group and vertex_group not in thing.vertex_groups:
        return f'has no vertex group "{vertex_group}"'
    if mode == "PAINT_WEIGHT" and not thing.vertex_groups:
        return "has no vertex group: paint where to work first"
    if group in thing.vertex_groups.keys() + data.attributes.keys() and not has_attribute(
        data, group, "BOOLEAN", "FACE"
    ):
        return f'already uses the name "{group}": choose another group'
    if (weights := mode_weights(data, mode)) is not None and not weights.any():
        return "is wholly masked" if mode == "SCULPT" else "has no selected vertices"
    return None


class Target:
    """Copies of one object's arrays. It keeps no reference to Blender's data, which undo would break."""

    def __init__(self, thing: Any, data: Any, operation: str, mode: str, settings: dict[str, Any]) -> None:
        """`data` is the object's, or a copy that can be read. `mode` is the one whose selection counts."""
        self.name, self.identity = thing.name, (thing.session_uid, thing.data.session_uid)
        self.is_reconstructed = makes_a_mesh(operation, kind_of(thing))
        self.only_moves = not may_rebuild(operation, settings)
        self.positions, corners = read_positions(data), read_corners(data)
        self.polygons = scanmend.Polygons(corners, read_sizes(data, len(corners)))
        self.weights = mode_weights(data, mode)
        self.group = limiting_group(thing, mode, settings.get("vertex_group", ""))
        # A group alone is the live modifier's mask as it stands.
        if self.weights is not None or not settings.get("live"):
            self.weights = within_group(data, self.weights, self.group)
        self.seams = read_seams(data, self.polygons.sizes) if operation in MERGING and len(corners) else (None, None)
        self.stretch = stretch_of(thing)
        self.turn = world_matrix(thing) @ np.linalg.inv(self.stretch)
        self.origin = np.array(thing.matrix_world.translation, np.float64)
        if np.allclose(self.stretch, np.eye(3), rtol=0, atol=1e-6):  # a rotation, rounded to 32 bits
            self.stretch = np.eye(3)
        # With shape keys, what is seen is the reference key, which a script can leave unlike `position`.
        keys = data.shape_keys if thing.type == "MESH" else None
        shape = read(keys.reference_key.data, "co", np.float32, 3) if keys else self.positions
        self.is_stretched = not np.array_equal(self.stretch, np.eye(3))
        # Single precision halves the work of a new strength, and is what the result is stored in.
        self.true_shape = shape @ self.stretch if self.is_stretched or not self.only_moves else shape
        has_normals = not len(corners) and has_attribute(data, CLOUD_NORMALS, "FLOAT_VECTOR", "POINT")
        self.normals = self.unstretched(read_attribute(data, CLOUD_NORMALS, "FLOAT_VECTOR")) if has_normals else None
        self.refreshes_normals = has_normals and settings.get("normals") is False and not settings.get("live")
        self.refreshes_normals &= not self.is_reconstructed

    def unstretched(self, vectors: NDArray[Any]) -> NDArray[Any]:
        """From the true shape's offsets, the mesh's own; and from the mesh's own normals, the true shape's."""
        return np.asarray(vectors @ np.linalg.inv(self.stretch)) if self.is_stretched else vectors

    def in_the_world(self) -> NDArray[Any]:
        return np.asarray(self.true_shape @ self.turn.T + self.origin)

    def load(self, job: scanmend.Job) -> scanmend.Job:
        job.set_mesh(self.true_shape, None if self.is_reconstructed else self.polygons, self.weights)
        return job.set_seams(*self.seams).set_normals(self.normals)

    def own_values(self, values: dict[str, Any]) -> dict[str, Any]:
        """The parameters, as they hold for this object."""
        own: dict[str, Any] = {"normals": True} if self.refreshes_normals else {}
        if values.get("view"):
            own["view"] = values["view"] @ self.turn
        if values.get("viewpoint"):
            own["viewpoint"] = (values["viewpoint"] - self.origin) @ self.turn
        return {**values, **own}

    def changed(self) -> Refusal:
        return Refusal(f"{self.name} changed during the run, so the result was dropped")

    def find(self) -> Any:
        objects: Any = (each for each in bpy.data.objects if each.data)
        thing = next((each for each in objects if (each.session_uid, each.data.session_uid) == self.identity), None)
        if thing is None:
            raise self.changed()
        return thing

    def find_unchanged(self) -> Any:
        data = (thing := self.find()).data
        same_bits = np.array_equal(read_positions(data).view(np.int32), self.positions.view(np.int32))
        if not (same_bits and np.array_equal(read_corners(data), self.polygons.corners)):
            raise self.changed()
        return thing


def read_targets(
    things: list[Any], operation: str, mode: str, settings: dict[str, Any]
) -> tuple[list[Target], list[str]]:
    """Also gives a line on each object that was skipped."""
    targets, skipped = [], []
    layer: Any = bpy.context.view_layer
    layer.update()  # or a script's last change of scale is not yet in the matrices
    for each in things:
        with readable(each) as data:
            if reason := reason_to_skip(each, data, operation, mode, settings):
                skipped.append(f"{each.name} {reason}")
            else:
                targets.append(Target(each, data, operation, mode, settings))
    if not targets:
        raise Refusal("; ".join(skipped))
    return targets, skipped
