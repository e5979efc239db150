"""The live modifier: the moves are stored on the mesh, and a node group applies them."""

from __future__ import annotations

import json
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from . import nodes
from .attributes import read_attribute, read_positions, write_attribute

NAME, MASK = "Scanmend Denoise", "Scanmend Mask"


def find(thing: Any) -> Any:
    """The object's live modifier, or None."""
    groups = ((each, getattr(each, "node_group", None)) for each in (thing.modifiers if thing else ()))
    return next((each for each, group in groups if group and nodes.MARK in group), None)


def slot(modifier: Any, name: str) -> tuple[Any, str]:
    """The owner and the path of one of the modifier's inputs, as a layout takes them."""
    identifier = modifier.node_group.interface.items_tree[name].identifier
    if hasattr(modifier, "properties"):  # since Blender 5.2
        return getattr(modifier.properties.inputs, identifier), "value"
    return modifier, f'["{identifier}"]'


def get(modifier: Any, name: str) -> Any:
    owner, path = slot(modifier, name)
    return owner.path_resolve(path)


def put(modifier: Any, name: str, value: Any) -> None:
    owner, path = slot(modifier, name)
    if owner == modifier:
        modifier[path[2:-2]] = value
    else:
        owner.value = value
    modifier.id_data.update_tag()


def settings_of(modifier: Any) -> dict[str, Any]:
    """The operator's properties that were set when it was added, with the strength that its slider ends at."""
    return {**json.loads(get(modifier, "Settings") or "{}"), "strength": modifier.node_group[nodes.TOP]}


def warnings(modifier: Any) -> list[str]:
    """Whether it is stale, in words. Blender 4.2 keeps no warnings, so there only the count of faces tells."""
    if hasattr(modifier, "node_warnings"):
        return [each.message for each in modifier.node_warnings if each.message in (nodes.STALE, nodes.MOVED)]
    data = modifier.id_data.data
    stamps = data.attributes.get(nodes.STAMP)
    if not stamps or not stamps.data:
        return []
    first, second = data.edges[0].vertices
    return [nodes.STALE] * bool(stamps.data[0].value != np.float32(first - second + len(data.polygons)))


def edge_stamps(mesh: Any) -> NDArray[Any]:
    """`nodes.has_other_topology` makes the same sum, in the same 32 bits."""
    ends = read_attribute(mesh, ".edge_verts", "INT32_2D").astype(np.float32)
    return np.asarray(ends[:, 0] - ends[:, 1] + np.float32(len(mesh.polygons)))


def users(data: Any) -> list[Any]:
    objects: Any = bpy.data.objects
    return [each for each in objects if each.data == data and each.is_editable]


def forget_moves(data: Any) -> None:
    for name in nodes.STORED:
        if name in data.attributes:
            data.attributes.remove(data.attributes[name])


def store(data: Any, offsets: list[NDArray[Any]], top: float) -> list[Any]:
    """`offsets` are for a strength of 1 and, if it is higher, for `top`. Gives the modifier of each user of `data`."""
    forget_moves(data)
    write_attribute(data, nodes.OFFSET, "FLOAT_VECTOR", "POINT", offsets[0])
    if top > 1:
        write_attribute(data, nodes.FURTHER, "FLOAT_VECTOR", "POINT", offsets[1] - offsets[0])
    write_attribute(data, nodes.REST, "FLOAT_VECTOR", "POINT", read_positions(data))
    if isinstance(data, bpy.types.Mesh):
        write_attribute(data, nodes.STAMP, "FLOAT", "EDGE", edge_stamps(data))
    else:
        write_attribute(data, nodes.STAMP, "FLOAT", "POINT", np.zeros(len(data.points)))
    data.update_tag()
    return [attach(thing, top) for thing in users(data)]


def attach(thing: Any, top: float) -> Any:
    modifier, has_keys = (
        find(thing) or thing.modifiers.new(NAME, "NODES"),
        bool(getattr(thing.data, "shape_keys", None)),
    )
    modifier.node_group, modifier.show_group_selector = nodes.group_up_to(top), False
    # The moves were found on the mesh itself, so nothing may come before them.
    thing.modifiers.move(thing.modifiers.find(modifier.name), 0)
    thing.add_rest_position_attribute |= has_keys
    put(modifier, "Shape Keys", has_keys)
    return modifier


def configure(modifier: Any, strength: float, mask: str, settings: dict[str, Any]) -> None:
    """Without a `mask` it keeps the one that it has."""
    mask = mask or get(modifier, "Mask")
    put(modifier, "Strength", float(strength))
    put(modifier, "Mask", mask)
    put(modifier, "Reset Normals", "custom_normal" in modifier.id_data.data.attributes and not mask)
    put(modifier, "Settings", json.dumps(settings))


def new_mask(thing: Any, weights: NDArray[Any]) -> str:
    """A vertex group with these weights. Returns its name."""
    group, members = thing.vertex_groups.new(name=MASK), np.flatnonzero(weights)
    members = members[np.argsort(weights[members], kind="stable")]
    values, starts = np.unique(weights[members], return_index=True)
    for value, vertices in zip(values.tolist(), np.split(members, starts[1:])):
        group.add(vertices.tolist(), float(value), "REPLACE")
    return str(group.name)


def remove(thing: Any) -> None:
    """From every object that shares the mesh, with what it stored."""
    for each in users(thing.data):
        if modifier := find(each):
            each.modifiers.remove(modifier)
    forget_moves(thing.data)
