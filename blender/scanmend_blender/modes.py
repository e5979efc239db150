"""What each of Blender's modes selects, and how a mesh is reached in it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from .attributes import read_attribute
from .node_builder import Builder, geometry_group

WEIGHT = "scanmend_weight"
OBJECT_TYPES = ("MESH", "POINTCLOUD")
# The modes that an operator runs in, by the context's name for each, and what it works on there.
REACH = {
    "OBJECT": "the selected objects",
    "EDIT_MESH": "the selected vertices",
    "PAINT_WEIGHT": "the active vertex group",
    "SCULPT": "what is not masked",
}


@contextmanager
def object_mode(context: Any) -> Iterator[None]:
    """In Edit Mode and Sculpt Mode a mesh's arrays can be stale, and writes to them lost."""
    if context.mode == "OBJECT":
        yield
        return
    mode, selected = context.object.mode, set(context.selected_objects)
    edited = set(context.objects_in_mode) if mode == "EDIT" else selected
    bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
    finally:
        # Edit Mode takes in the selected objects, which need not be those that it had.
        for each in edited ^ selected:
            each.select_set(each in edited)
        bpy.ops.object.mode_set(mode=mode)
        for each in edited ^ selected:
            each.select_set(each in selected)


@contextmanager
def readable(thing: Any) -> Iterator[Any]:
    """The object's data with its arrays up to date. To leave Edit Mode and come back takes far longer."""
    if thing.type != "MESH" or not thing.data.is_editmode:
        yield thing.data
        return
    thing.update_from_editmode()
    copy = thing.data.copy()  # the mesh's own attributes cannot be read in Edit Mode
    try:
        yield copy
    finally:
        bpy.data.meshes.remove(copy)


def objects_at_hand(context: Any) -> list[Any]:
    """The active one comes first."""
    by_mode = {"OBJECT": context.selected_objects, "EDIT_MESH": context.objects_in_mode}
    objects = by_mode.get(context.mode, [context.object] * (context.mode in REACH))
    return sorted((each for each in objects if each.type in OBJECT_TYPES), key=lambda each: each != context.object)


def chosen_objects(context: Any) -> list[Any]:
    """One object for each mesh. Of those that share one, the active object speaks for it."""
    by_mesh: dict[int, Any] = {}
    for each in objects_at_hand(context):
        by_mesh.setdefault(each.data.session_uid, each)
    return list(by_mesh.values())


def limiting_group(thing: Any, mode: str, named: str) -> str:
    """Empty for none."""
    active = thing.vertex_groups.active
    return named or (active.name if mode == "PAINT_WEIGHT" and active else "")


def point_values(data: Any, name: str, kind: str) -> NDArray[Any]:
    """Blender drops a selection or a mask that is all zero."""
    return read_attribute(data, name, kind) if name in data.attributes else np.zeros(len(data.vertices), bool)


def mode_weights(data: Any, mode: str) -> NDArray[Any] | None:
    """The selection, or what the sculpt mask leaves free. None if nothing limits the work."""
    if mode == "EDIT_MESH":
        return point_values(data, ".select_vert", "BOOLEAN")
    if mode != "SCULPT":
        return None
    free = (1 - point_values(data, ".sculpt_mask", "FLOAT").clip(0, 1)) * ~point_values(data, ".hide_vert", "BOOLEAN")
    return None if (free == 1).all() else np.asarray(free)


def weight_reader(vertex_group: str) -> Any:
    """Copies the weights into an attribute, which can be read in bulk."""
    build = Builder(geometry_group("Scanmend"))
    inputs = {0: build.node("NodeGroupInput")[0], "Name": WEIGHT, "Value": build.attribute(vertex_group, "FLOAT")[0]}
    build.node("NodeGroupOutput", {0: build.node("GeometryNodeStoreNamedAttribute", inputs)[0]})
    return build.tree


def group_weights(data: Any, group: str) -> NDArray[Any]:
    """Through a passing object with a node group, which is some thirty times quicker than a loop over the vertices."""
    tree, reader = weight_reader(group), bpy.data.objects.new("Scanmend", data)
    try:
        modifier: Any = reader.modifiers.new("Scanmend", "NODES")
        modifier.node_group = tree
        context: Any = bpy.context
        context.scene.collection.objects.link(reader)
        return read_attribute(reader.evaluated_get(context.evaluated_depsgraph_get()).data, WEIGHT, "FLOAT")
    finally:
        bpy.data.objects.remove(reader)
        bpy.data.node_groups.remove(tree)


def within_group(data: Any, weights: NDArray[Any] | None, group: str) -> NDArray[Any] | None:
    if not group:
        return weights
    return np.asarray(group_weights(data, group) * (1 if weights is None else weights))
