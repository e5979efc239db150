"""Scanmend for Blender: an operator, a menu entry and a panel for each of the library's operations."""

from typing import Any

import bpy

from . import faults, heat_map, run
from .buttons import BUTTONS
from .interface import OPERATIONS, PANELS, SCANMEND_MT_operations, draw_menu_entry
from .operator import operator_class

CLASSES = [*map(operator_class, OPERATIONS), *BUTTONS, *PANELS, SCANMEND_MT_operations]
MENUS = [
    bpy.types.VIEW3D_MT_object,
    bpy.types.VIEW3D_MT_edit_mesh,
    bpy.types.VIEW3D_MT_paint_weight,
    bpy.types.VIEW3D_MT_sculpt,
]


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def forget_meshes(*_: Any) -> None:
    """Frees what was kept about the meshes of a scene that is gone."""
    for kept in run.analyses, heat_map.last_moves, faults.findings:
        kept.clear()


def register() -> None:
    for each in CLASSES:
        bpy.utils.register_class(each)
    for menu in MENUS:
        menu.append(draw_menu_entry)
    bpy.app.handlers.load_post.append(forget_meshes)


def unregister() -> None:
    bpy.app.handlers.load_post.remove(forget_meshes)
    forget_meshes()
    for menu in MENUS:
        menu.remove(draw_menu_entry)
    for each in reversed(CLASSES):
        bpy.utils.unregister_class(each)
