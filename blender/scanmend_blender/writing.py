"""Puts a job's result into the scene."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

import scanmend

from . import heat_map
from .attributes import read, read_attribute, write_attribute
from .painting import Painter
from .rebuild import Rebuild
from .target import CLOUD_NORMALS, Target


def new_object(context: Any, source: Any, suffix: str) -> Any:
    """An empty mesh that stands where `source` does."""
    thing = bpy.data.objects.new(f"{source.name} {suffix}", bpy.data.meshes.new(f"{source.name} {suffix}"))
    thing.matrix_world = source.matrix_world
    mesh: Any = thing.data
    for slot in source.material_slots:
        mesh.materials.append(slot.material)
    editable = [each for each in source.users_collection if each.is_editable and not each.override_library]
    for collection in editable or [context.scene.collection]:
        collection.objects.link(thing)
    return thing


def refresh_custom_normals(mesh: Any, before: NDArray[Any], touched: NDArray[Any]) -> None:
    """Custom normals would keep the old shape, so the corners that were touched get Blender's own."""
    with bpy.context.temp_override(mesh=mesh):
        bpy.ops.mesh.customdata_custom_splitnormals_clear()
    if not touched.all():
        own = read(mesh.corner_normals, "vector", np.float32, 3)
        mesh.normals_split_custom_set(np.where(touched[:, None], own, before))


def write_cloud_normals(data: Any, target: Target, normals: NDArray[Any], touched: NDArray[Any]) -> None:
    normals = normals @ target.stretch
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-300)
    if target.refreshes_normals:
        old = read_attribute(data, CLOUD_NORMALS, "FLOAT_VECTOR")
        normals = np.where(touched[:, None], normals * np.where((normals * old).sum(axis=1) < 0, -1, 1)[:, None], old)
    write_attribute(data, CLOUD_NORMALS, "FLOAT_VECTOR", "POINT", normals)


class Moves:
    """How a result's vertices stand to the target's."""

    def __init__(self, target: Target, job: scanmend.Job) -> None:
        self.target, self.job, self.result = target, job, job.output()
        self.old, self.reshaped = len(self.result), False
        # To have the faces listed takes longer than a new strength does.
        if not target.only_moves:
            self.old -= len(job.output("blend_vertices"))
            is_whole = len(self.result) == self.old == len(target.positions)
            self.reshaped = not (is_whole and np.array_equal(job.output("corners"), target.polygons.corners))
        origins = job.carry("vertices", target.true_shape) if self.reshaped else target.true_shape
        self.seen = self.result - origins
        self.seen[np.isnan(self.seen)] = 0  # a loose vertex may be NaN
        self.local = target.unstretched(self.seen)

    def applied_to(self, places: NDArray[Any]) -> NDArray[Any]:
        """The positions, or a shape key's, with the offsets from the basis that they had."""
        if not self.reshaped:
            return np.asarray(places + self.local)
        basis, result = self.target.unstretched(self.target.true_shape), self.target.unstretched(self.result)
        moved = self.job.carry("vertices", places - basis) + result
        moved[: self.old] = places[self.job.output("source_vertices")[: self.old]] + self.local[: self.old]
        return np.asarray(moved)


def write_result(context: Any, source: Any, target: Target, job: scanmend.Job, settings: dict[str, Any]) -> Any:
    """Returns the object that holds it: `source`, or a new one for a reconstruction or a resized Point Cloud."""
    moves, old = Moves(target, job), source.data
    edits_mesh = source.type == "MESH" and not target.is_reconstructed
    in_place = edits_mesh or not (moves.reshaped or target.is_reconstructed)
    shape_keys = old.shape_keys.key_blocks if edits_mesh and old.shape_keys else ()
    keys = [moves.applied_to(read(key.data, "co", np.float32, 3)) for key in shape_keys]
    custom = read(old.corner_normals, "vector", np.float32, 3) if edits_mesh and old.has_custom_normals else None

    thing = source if in_place else new_object(context, source, "mesh" if target.is_reconstructed else "points")
    data, corners, (x, y, z) = thing.data, target.polygons.corners, moves.seen.T != 0
    touched = x | y | z
    if moves.reshaped:
        rebuild, painter = Rebuild(source, job, in_place), Painter(source, job) if edits_mesh else None
        rebuild.write(thing, settings.get("group"))
        if painter:
            painter.write(thing)
        corners, touched[moves.old :] = rebuild.faces.corners, True
        custom = None if custom is None else job.carry("corners", custom)
        is_standing = np.repeat(~rebuild.is_added, rebuild.faces.sizes)
        touched[corners[is_standing & rebuild.is_changed()]] = True
        if rebuild.fills:
            moves.seen[np.setdiff1d(corners[~is_standing], corners[is_standing])] = 0
    positions = moves.applied_to(target.positions) if in_place else target.unstretched(moves.result)
    write_attribute(data, "position", "FLOAT_VECTOR", "POINT", positions)
    for key, places in zip(data.shape_keys.key_blocks if keys else (), keys):
        key.data.foreach_set("co", places.astype(np.float32).ravel())
    if not len(corners) and len(normals := job.output("normals")):
        write_cloud_normals(data, target, normals, touched)
    if settings["store_displacement"]:
        write_attribute(data, heat_map.DISPLACEMENT, "FLOAT", "POINT", np.linalg.norm(moves.seen, axis=1))
    heat_map.last_moves[data.session_uid] = positions, moves.seen
    if not in_place:
        finish_new_mesh(data)
    (data.update if thing.type == "MESH" else data.update_tag)()
    if custom is not None and (moves.reshaped or touched.any()):
        refresh_custom_normals(data, custom, touched[corners])
    return thing


def finish_new_mesh(mesh: Any) -> None:
    if mesh.color_attributes:
        mesh.color_attributes.active_color_index = mesh.color_attributes.render_color_index = 0
    if mesh.polygons:
        mesh.shade_flat()
        if CLOUD_NORMALS in mesh.attributes:
            mesh.attributes.remove(mesh.attributes[CLOUD_NORMALS])
