"""Colours a mesh by how far each vertex moved."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import modifier, nodes
from .attributes import read_attribute, read_positions, write_attribute
from .modes import group_weights
from .target import Refusal, has_attribute, world_matrix

DISPLACEMENT = "scanmend_displacement"
# The colour attribute, and the mesh's property that holds the legend and what to go back to.
HEAT = "scanmend_heat_map"
# Blue, through yellow, to red, as in the command's previews.
STOPS = np.array([[0.2, 0.35, 0.85, 1], [0.3, 0.8, 0.8, 1], [0.98, 0.85, 0.2, 1], [0.85, 0.1, 0.1, 1]])
# Red begins here, so that one spike hides nothing else.
PERCENTILE = 99

# For each mesh that the last run changed: the positions that it left, and the moves in world units.
last_moves: dict[int, tuple[NDArray[Any], NDArray[Any]]] = {}


def is_shown(data: Any) -> bool:
    return HEAT in data and HEAT in data.attributes


def distances(thing: Any) -> NDArray[Any] | None:
    """By the last run if the mesh is still as it left it, else by the live modifier, else as they were stored."""
    data, live = thing.data, modifier.find(thing)
    positions, moves = last_moves.get(data.session_uid, ((), ()))
    if np.array_equal(np.asarray(positions, np.float32), read_positions(data), equal_nan=True):
        return np.asarray(np.linalg.norm(moves, axis=1))
    if live and nodes.OFFSET in data.attributes and nodes.STALE not in modifier.warnings(live):
        strength, mask, top = modifier.get(live, "Strength"), modifier.get(live, "Mask"), live.node_group[nodes.TOP]
        moves = read_attribute(data, nodes.OFFSET, "FLOAT_VECTOR") * min(strength, 1)
        if strength > 1 and top > 1:
            moves += read_attribute(data, nodes.FURTHER, "FLOAT_VECTOR") * (strength - 1) / (top - 1)
        weights = group_weights(data, mask) if mask in thing.vertex_groups else float(not mask)
        return np.asarray(np.linalg.norm(moves @ world_matrix(thing).T, axis=1) * weights)
    return read_attribute(data, DISPLACEMENT, "FLOAT") if has_attribute(data, DISPLACEMENT, "FLOAT", "POINT") else None


def paint(things: list[Any]) -> None:
    """On one scale. It refuses if nothing is known of any of them."""
    known = {thing.data: lengths for thing in things if (lengths := distances(thing)) is not None}
    if not known:
        raise Refusal("Nothing is known to have moved: clean or denoise the mesh first")
    moved = np.concatenate([lengths[lengths > 0] for lengths in known.values()])
    top = float(np.percentile(moved, PERCENTILE)) if len(moved) else 0.0
    places = np.linspace(0, top or 1, len(STOPS))
    for mesh, lengths in known.items():
        if not is_shown(mesh):
            mesh[HEAT] = {"colours": mesh.color_attributes.active_color_name, "shading": ""}
        mesh[HEAT]["top"] = top
        colours = np.column_stack([np.interp(lengths, places, channel) for channel in STOPS.T])
        write_attribute(mesh, HEAT, "BYTE_COLOR", "POINT", colours)
        mesh.color_attributes.active_color_name = HEAT
        mesh.update()


def show(things: list[Any], shading: Any) -> None:
    """`shading` is the viewport's, if there is one."""
    paint(things)
    if shading:
        for mesh in (thing.data for thing in things if is_shown(thing.data)):
            mesh[HEAT]["shading"] = shading.color_type
        shading.type, shading.color_type = "SOLID", "VERTEX"


def hide(things: list[Any], shading: Any) -> None:
    for mesh in (thing.data for thing in things):
        before = mesh.pop(HEAT)
        mesh.attributes.remove(mesh.attributes[HEAT])
        if before["colours"] in mesh.color_attributes:
            mesh.color_attributes.active_color_name = before["colours"]
        if shading and before["shading"]:
            shading.color_type = before["shading"]
