"""Blender's collections and attributes as arrays, in bulk."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

# For each type of attribute: its field, the stored type, the width, and whether a blend of values has a meaning.
LAYOUTS: dict[str, tuple[str, type, int, bool]] = {
    "FLOAT": ("value", np.float32, 1, True),
    "FLOAT2": ("vector", np.float32, 2, True),
    "FLOAT_VECTOR": ("vector", np.float32, 3, True),
    "FLOAT4": ("vector", np.float32, 4, True),
    "FLOAT_COLOR": ("color", np.float32, 4, True),
    "BYTE_COLOR": ("color_srgb", np.float32, 4, True),
    "BOOLEAN": ("value", bool, 1, False),
    "INT8": ("value", np.int32, 1, False),
    "INT": ("value", np.int32, 1, False),
    "INT16_2D": ("value", np.int32, 2, False),
    "INT32_2D": ("value", np.int32, 2, False),
    "QUATERNION": ("value", np.float32, 4, False),
    "FLOAT4X4": ("value", np.float32, 16, False),
    "STRING": ("value", object, 1, False),
}


def read(collection: Any, field: str, element: type, width: int = 1) -> NDArray[Any]:
    """`element` must be the stored type, or Blender converts value by value."""
    values: NDArray[Any] = np.empty(len(collection) * width, element)
    collection.foreach_get(field, values)
    return values.reshape(-1, width) if width > 1 else values


def read_attribute(data: Any, name: str, kind: str) -> NDArray[Any]:
    """Empty if there is no such attribute, as for the corners of a cloud."""
    field, element, width, _ = LAYOUTS[kind]
    if name not in data.attributes:
        return np.empty((0, width) if width > 1 else 0, element)
    items = data.attributes[name].data
    return np.array([item.value for item in items], object) if kind == "STRING" else read(items, field, element, width)


def write_attribute(data: Any, name: str, kind: str, domain: str, values: NDArray[Any]) -> None:
    """Replaces an attribute of that name that has another type or domain."""
    found = data.attributes.get(name)
    if found and (found.data_type, found.domain) != (kind, domain):
        data.attributes.remove(found)
    items = (data.attributes.get(name) or data.attributes.new(name, kind, domain)).data
    field, element, *_ = LAYOUTS[kind]
    if kind != "STRING":
        items.foreach_set(field, np.ascontiguousarray(values, element).ravel())
        return
    for item, value in zip(items, values):
        item.value = value or type(item.value)()


def read_positions(data: Any) -> NDArray[Any]:
    return read_attribute(data, "position", "FLOAT_VECTOR")


def read_corners(data: Any) -> NDArray[Any]:
    return read_attribute(data, ".corner_vert", "INT")


def read_sizes(data: Any, corners: int) -> NDArray[Any]:
    """Of the faces. Blender is slow to list them, and most scans have only triangles."""
    if not corners or corners == 3 * len(data.polygons):
        return np.full(corners // 3, 3, np.int32)
    return np.diff(read(data.polygons, "loop_start", np.int32), append=np.int32(corners))


def read_seams(mesh: Any, sizes: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each corner its material and UVs, and its normal, as `Job.set_seams` takes them."""
    slots = read_attribute(mesh, "material_index", "INT")  # Blender drops it while all are 0
    materials = np.repeat(slots if len(slots) else np.zeros_like(sizes), sizes)
    uvs = [read_attribute(mesh, layer.name, "FLOAT2") for layer in mesh.uv_layers]
    return np.column_stack([materials, *uvs]), read(mesh.corner_normals, "vector", np.float32, 3)


def read_groups(thing: Any) -> dict[str, tuple[list[int], list[float]]]:
    """Each vertex group's members and their weights. Blender has no bulk read for them."""
    groups: list[tuple[list[int], list[float]]] = [([], []) for _ in thing.vertex_groups]
    for vertex in thing.data.vertices if groups else ():
        for membership in vertex.groups:
            if membership.group < len(groups):
                groups[membership.group][0].append(vertex.index)
                groups[membership.group][1].append(membership.weight)
    return dict(zip(thing.vertex_groups.keys(), groups))


def spread(group: tuple[list[int], list[float]], count: int) -> NDArray[Any]:
    """A weight for every vertex."""
    weights = np.zeros(count, np.float32)
    weights[group[0]] = group[1]
    return weights
