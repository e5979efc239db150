"""The menu and the sidebar."""

from __future__ import annotations

import textwrap
from collections.abc import Callable
from functools import partial
from typing import Any

import bpy

import scanmend

from . import faults, heat_map, modifier
from .modes import REACH, objects_at_hand
from .operator import TOOLS, draw_settings, kinds_at_hand, operator_id
from .target import NEED_FACES, kind_of

# These come first, and then the others as the library lists them.
LEADING = ("clean", "denoise", "repair", "fill", "simplify")
OPERATIONS = (
    *map(scanmend.describe, LEADING),
    *(each for each in scanmend.operations() if each.name not in LEADING),
    *map(scanmend.describe, TOOLS),
)
# Letters that fit into the sidebar at its usual width.
LINE = 34


class SCANMEND_MT_operations(bpy.types.Menu):
    bl_label = "Scanmend"

    def draw(self: Any, context: Any) -> None:
        self.layout.operator_context = "INVOKE_DEFAULT"
        for operation in OPERATIONS:
            if operation.name == "denoise":
                self.layout.operator("scanmend.denoise", text="Denoise as Modifier").live = True
            self.layout.operator(operator_id(operation))
        self.layout.separator()
        self.layout.operator("scanmend.check")
        self.layout.operator_menu_enum("scanmend.select_faults", "kind")
        self.layout.operator("scanmend.heat_map")


def draw_menu_entry(menu: Any, context: Any) -> None:
    menu.layout.separator()
    menu.layout.menu(SCANMEND_MT_operations.__name__)


def draw_text(layout: Any, text: str, icon: str = "NONE") -> None:
    column = layout.column(align=True)
    for line in textwrap.wrap(text, LINE):
        column.label(text=line, icon=icon)
        icon = icon if icon == "NONE" else "BLANK1"


def in_scene_units(length: float, context: Any) -> str:
    units = context.scene.unit_settings
    scale = 1 if units.system == "NONE" else units.scale_length
    return str(bpy.utils.units.to_string(units.system, "LENGTH", length * scale, precision=3))


def draw_last_settings(layout: Any, operation: scanmend.Operation, context: Any) -> None:
    # The operator's last values, which its next use takes up: the panel and the redo panel
    # agree, and nothing is stored in the scene.
    settings = context.window_manager.operator_properties_last(operator_id(operation))
    draw_settings(layout, settings, operation, context)


def draw_operation(operation: scanmend.Operation, layout: Any, context: Any) -> None:
    layout.operator(operator_id(operation))
    draw_last_settings(layout, operation, context)


def draw_clean(layout: Any, context: Any) -> None:
    button = layout.row()
    button.scale_y = 2
    button.operator("scanmend.clean")
    if context.mode in REACH:
        layout.label(text=f"Works on {REACH[context.mode]}")
    draw_last_settings(layout, OPERATIONS[0], context)


def draw_denoise(layout: Any, context: Any) -> None:
    if live := modifier.find(context.object):
        draw_modifier(layout.box(), live)
    buttons = layout.column(align=True)
    buttons.operator("scanmend.denoise", text="Denoise as Modifier", icon="MODIFIER").live = True
    buttons.operator("scanmend.denoise", text="Denoise the Mesh Itself")
    draw_last_settings(layout, scanmend.describe("denoise"), context)


def draw_modifier(layout: Any, live: Any) -> None:
    header = layout.row()
    header.label(text=live.name, icon="MODIFIER")
    header.prop(live, "show_viewport", text="")
    for warning in modifier.warnings(live):
        draw_text(layout, warning, "ERROR")
    layout.prop(*modifier.slot(live, "Strength"), text="Strength", slider=True)
    mask = layout.row(align=True)
    mask.prop_search(*modifier.slot(live, "Mask"), live.id_data, "vertex_groups", text="Mask")
    mask.operator("scanmend.paint_mask", text="", icon="WPAINT_HLT")
    buttons = layout.row(align=True)
    buttons.operator("scanmend.update_modifier")
    buttons.operator("object.modifier_apply", text="Apply").modifier = live.name
    buttons.operator("scanmend.remove_modifier")


def draw_check(layout: Any, context: Any) -> None:
    thing = next((each for each in objects_at_hand(context) if kind_of(each) == "mesh"), None)
    is_hot = bool(thing and heat_map.is_shown(thing.data))
    buttons = layout.row(align=True)
    buttons.operator("scanmend.check")
    buttons.operator("scanmend.heat_map", depress=is_hot)
    if thing and is_hot:
        top = thing.data[heat_map.HEAT]["top"]
        draw_text(
            layout, f"Blue stayed, and red moved {in_scene_units(top, context)} or more" if top else "Nothing moved"
        )
    if finding := thing and faults.finding_of(thing):
        for kind in faults.KINDS:
            row, is_found = layout.row(), len(finding.info.faults[kind].vertices) > 0
            row.label(text=finding.line(kind), icon="ERROR" if is_found else "CHECKMARK")
            if is_found:
                row.operator("scanmend.select_faults", text="", icon="RESTRICT_SELECT_OFF").kind = kind
        layout.label(text="Watertight" if finding.info.figures["watertight"] else "Not watertight")


def panel_class(
    name: str, label: str, draw: Callable[[Any, Any], None], *, is_open: bool = False, parent: str = ""
) -> type:
    def poll(panel: type, context: Any) -> bool:
        """Only what the selected objects can use."""
        needs = "mesh" if name in (*NEED_FACES, "check", "advanced") else "point cloud" if name == "reconstruct" else ""
        return not needs or needs in kinds_at_hand(context)

    fields = {
        "bl_label": label,
        "bl_space_type": "VIEW_3D",
        "bl_region_type": "UI",
        "bl_category": "Scanmend",
        "bl_parent_id": parent and f"SCANMEND_PT_{parent}",
        "bl_options": set() if is_open else {"DEFAULT_CLOSED"},
    }
    methods = {"draw": lambda panel, context: draw(panel.layout, context), "poll": classmethod(poll)}
    return type(f"SCANMEND_PT_{name}", (bpy.types.Panel,), {**fields, **methods})


def operation_panel(operation: scanmend.Operation, parent: str = "") -> type:
    return panel_class(operation.name, operation.label, partial(draw_operation, operation), parent=parent)


PANELS = [
    panel_class("clean", "Clean", draw_clean, is_open=True),
    panel_class("check", "Check", draw_check, is_open=True),
    panel_class("denoise", "Denoise", draw_denoise, is_open=True),
    *(operation_panel(each) for each in OPERATIONS if each.name not in ("clean", "denoise", *TOOLS)),
    panel_class("advanced", "Advanced", lambda layout, context: None),
    *(operation_panel(each, "advanced") for each in OPERATIONS if each.name in TOOLS),
]
