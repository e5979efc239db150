"""The menu and the sidebar."""

from __future__ import annotations

from typing import Any

import bpy

import scanmend

from .operator import draw_settings, operator_id

OPERATIONS = (*scanmend.operations(), scanmend.describe("learn"))


class SCANMEND_MT_operations(bpy.types.Menu):
    bl_label = "Scanmend"

    def draw(self: Any, context: Any) -> None:
        self.layout.operator_context = "INVOKE_DEFAULT"
        for operation in OPERATIONS:
            self.layout.operator(operator_id(operation))


def draw_menu_entry(menu: Any, context: Any) -> None:
    menu.layout.separator()
    menu.layout.menu(SCANMEND_MT_operations.__name__)


def panel_class(operation: scanmend.Operation) -> type:
    def draw(panel: Any, context: Any) -> None:
        # The operator's last values, which its next use takes up: the panel and the redo panel
        # agree, and nothing is stored in the scene.
        settings = context.window_manager.operator_properties_last(operator_id(operation))
        draw_settings(panel.layout, settings, operation, context)
        panel.layout.operator(operator_id(operation))

    fields = {
        "bl_label": operation.label,
        "bl_space_type": "VIEW_3D",
        "bl_region_type": "UI",
        "bl_category": "Scanmend",
        "bl_options": set() if operation == OPERATIONS[0] else {"DEFAULT_CLOSED"},
    }
    return type(f"SCANMEND_PT_{operation.name}", (bpy.types.Panel,), {**fields, "draw": draw})
