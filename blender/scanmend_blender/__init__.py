"""Scanmend for Blender: an operator, a menu entry and a panel for each of the library's operations."""

import bpy

from .interface import OPERATIONS, SCANMEND_MT_operations, draw_menu_entry, panel_class
from .operator import operator_class

CLASSES = [
    *(make(operation) for operation in OPERATIONS for make in (operator_class, panel_class)),
    SCANMEND_MT_operations,
]
MENUS = [bpy.types.VIEW3D_MT_object, bpy.types.VIEW3D_MT_edit_mesh]


def register() -> None:
    for each in CLASSES:
        bpy.utils.register_class(each)
    for menu in MENUS:
        menu.append(draw_menu_entry)


def unregister() -> None:
    for menu in MENUS:
        menu.remove(draw_menu_entry)
    for each in reversed(CLASSES):
        bpy.utils.unregister_class(each)
