"""The Geometry Nodes group of the live modifier. It has only Blender's own nodes, so it works without the add-on."""

from __future__ import annotations

from typing import Any

import bpy

from .node_builder import Builder, geometry_group

# What the group reads from the mesh: each vertex's move at a strength of 1, what the top strength adds to that, where
# the vertex was, and for each edge a number that changes with the topology.
OFFSET, FURTHER, REST, STAMP = STORED = ("scanmend_offset", "scanmend_further", "scanmend_rest", "scanmend_stamp")
# Marks a group as ours, and is the version of what it reads.
MARK, VERSION = "scanmend_version", 1
TOP = "scanmend_top"
STALE = "Stale: the topology was edited, so nothing moves. Press Update in the Scanmend tab"
MOVED = "Stale where vertices were moved: those stay. Press Update in the Scanmend tab"
# Of a coordinate's size: a few roundings to 32 bits.
ROUNDING = 1e-6


def has_other_topology(build: Builder, geometry: Any) -> Any:
    """`modifier.edge_stamps` makes the same sum."""
    ends = build.node("GeometryNodeInputMeshEdgeVertices")
    faces = build.node("GeometryNodeAttributeDomainSize", {0: geometry})["Face Count"]
    stamp = build.math("ADD", build.math("SUBTRACT", ends[0], ends[1]), faces)
    difference = build.math("SUBTRACT", stamp, build.attribute(STAMP, "FLOAT")[0])
    return build.anywhere(geometry, build.math("ABSOLUTE", difference), "EDGE")


def was_moved(build: Builder, geometry: Any, has_shape_keys: Any) -> Any:
    """A move that was found for another shape could do harm. A shift of the whole, as by Set Origin, is no change."""
    before_keys = build.attribute("rest_position", "FLOAT_VECTOR")[0]
    now = build.switch("VECTOR", has_shape_keys, build.node("GeometryNodeInputPosition")[0], before_keys)
    shift = build.vector("SUBTRACT", now, build.attribute(REST, "FLOAT_VECTOR")[0])
    gap, common = build.vector("LENGTH", shift), build.first(geometry, shift, "FLOAT_VECTOR")
    rounding = build.math("MULTIPLY", build.math("ADD", build.vector("LENGTH", now), gap), ROUNDING)
    least = build.math("MINIMUM", gap, build.vector("DISTANCE", shift, common))
    slack = build.math("MULTIPLY", build.vector("LENGTH", build.first(geometry, now, "FLOAT_VECTOR")), ROUNDING)
    return build.math("GREATER_THAN", build.math("SUBTRACT", least, rounding), slack)


def offset_at(build: Builder, strength: Any, top: float) -> Any:
    offset = build.scaled(build.attribute(OFFSET, "FLOAT_VECTOR")[0], build.math("MINIMUM", strength, 1))
    if top == 1:
        return offset
    share = build.node("ShaderNodeMapRange", {0: strength, 1: 1, 2: top})[0]
    return build.vector("ADD", offset, build.scaled(build.attribute(FURTHER, "FLOAT_VECTOR")[0], share))


def declare_sockets(interface: Any, top: float) -> None:
    def socket(name: str, kind: str, about: str, **properties: Any) -> None:
        made = interface.new_socket(name, description=about, socket_type=f"NodeSocket{kind}")
        for key, value in properties.items():
            setattr(made, key, value)

    about = "0 is the scan as it was, and 1 removes the noise that was found"
    socket("Strength", "Float", about, subtype="FACTOR", min_value=0, max_value=top, force_non_field=True)
    socket("Mask", "String", "A vertex group whose weights scale the moves. Without one, all vertices move")
    about = "Drop the custom normals, which would keep the noisy shading"
    socket("Reset Normals", "Bool", about, force_non_field=True)
    socket("Shape Keys", "Bool", "Whether the mesh has any", hide_in_modifier=True, force_non_field=True)
    socket("Settings", "String", "Those that Update uses, as JSON", hide_in_modifier=True)


def new_group(top: float) -> Any:
    tree = geometry_group("Scanmend Denoise" + f" to {top:g}" * (top > 1))
    tree[MARK], tree[TOP] = VERSION, top
    declare_sockets(tree.interface, top)
    build = Builder(tree)
    given = build.node("NodeGroupInput")
    geometry, mask = given["Geometry"], given["Mask"]
    stale, moved = has_other_topology(build, geometry), was_moved(build, geometry, given["Shape Keys"])
    build.warn(stale, STALE)
    build.warn(build.switch("BOOLEAN", stale, build.anywhere(geometry, moved, "POINT"), False), MOVED)

    has_mask = build.node("FunctionNodeStringLength", {0: mask})[0]
    weight = build.switch("FLOAT", has_mask, 1, build.attribute(mask, "FLOAT")[0])
    offset = build.scaled(offset_at(build, given["Strength"], top), build.switch("FLOAT", moved, weight, 0))
    result = build.node("GeometryNodeSetPosition", {"Geometry": geometry, "Offset": offset})[0]
    result = build.switch("GEOMETRY", given["Reset Normals"], result, build.without(result, "custom_normal"))
    result = build.switch("GEOMETRY", stale, result, geometry)
    # So that neither Apply nor an export keeps them.
    for name in STORED:
        result = build.without(result, name) if name != FURTHER or top > 1 else result
    build.node("NodeGroupOutput", {0: result})
    return tree


def group_up_to(top: float) -> Any:
    """The slider ends at `top`, which is as far as the mesh has moves for."""
    groups: Any = bpy.data.node_groups
    known = (each for each in groups if (each.get(MARK), each.get(TOP)) == (VERSION, top) and not each.library)
    return next(known, None) or new_group(top)
