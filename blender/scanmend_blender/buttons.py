"""The operators that have none of the library's settings."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

import scanmend

from . import faults, heat_map, modifier
from .modal import RunsJobs
from .modes import REACH, chosen_objects, object_mode
from .properties import PROPS, values_of
from .run import LiveDenoising, Run
from .target import Refusal, kind_of


def is_editable(thing: Any) -> bool:
    return bool(thing.is_editable and thing.data.is_editable and not thing.data.override_library)


class OnModifier:
    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        cls.poll_message_set("The active object needs a Scanmend Denoise modifier, and must not be linked")
        return bool(context.mode in REACH and modifier.find(context.object) and is_editable(context.object))


class SCANMEND_OT_check(RunsJobs, bpy.types.Operator):
    """Count the holes, debris, non-manifold edges and self-intersections"""

    bl_idname, bl_label = "scanmend.check", "Check"

    def start(self, context: Any) -> Run:
        return faults.Checking(context)


class SCANMEND_OT_select_faults(RunsJobs, bpy.types.Operator):
    """Select the faults of this kind in Edit Mode"""

    bl_idname, bl_label, bl_options = "scanmend.select_faults", "Select Faults", {"UNDO"}
    __annotations__ = {
        "kind": PROPS.EnumProperty(name="Kind", items=[(name, label, "") for name, (label, _) in faults.KINDS.items()])
    }

    def start(self: Any, context: Any) -> Run:
        return faults.Selecting(context, self.kind)


class SCANMEND_OT_update_modifier(OnModifier, RunsJobs, bpy.types.Operator):
    """Analyse the mesh again as it is now, with the settings that the modifier was added with"""

    bl_idname, bl_label, bl_options = "scanmend.update_modifier", "Update", {"UNDO"}

    def start(self, context: Any) -> Run:
        values = values_of(scanmend.describe("denoise"), modifier.settings_of(modifier.find(context.object)))
        return LiveDenoising([context.object], "OBJECT", values, {"live": True}, None)


class SCANMEND_OT_remove_modifier(OnModifier, bpy.types.Operator):
    """Remove the modifier, and the moves that it stored on the mesh"""

    bl_idname, bl_label, bl_options = "scanmend.remove_modifier", "Remove", {"UNDO"}

    def execute(self, context: Any) -> set[Any]:
        with object_mode(context):
            modifier.remove(context.object)
        return {"FINISHED"}


class SCANMEND_OT_paint_mask(OnModifier, bpy.types.Operator):
    """Paint where the modifier works, in Weight Paint Mode. A new mask starts full: paint it away to see the scan"""

    bl_idname, bl_label, bl_options = "scanmend.paint_mask", "Paint Mask", {"UNDO"}

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        return bool(super().poll(context) and kind_of(context.object) == "mesh")

    def execute(self, context: Any) -> set[Any]:
        thing, live = context.object, modifier.find(context.object)
        bpy.ops.object.mode_set(mode="OBJECT")
        if modifier.get(live, "Mask") not in thing.vertex_groups:
            modifier.put(live, "Mask", modifier.new_mask(thing, np.ones(len(thing.data.vertices))))
        thing.vertex_groups.active = thing.vertex_groups[modifier.get(live, "Mask")]
        bpy.ops.object.mode_set(mode="WEIGHT_PAINT")
        return {"FINISHED"}


class SCANMEND_OT_heat_map(bpy.types.Operator):
    """Colour the mesh by how far each vertex moved, or take those colours off again"""

    bl_idname, bl_label, bl_options = "scanmend.heat_map", "Heat Map", {"UNDO"}

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        cls.poll_message_set("Select a mesh that has faces and is not linked")
        return any(kind_of(each) == "mesh" and is_editable(each) for each in chosen_objects(context))

    def execute(self, context: Any) -> set[Any]:
        things = [each for each in chosen_objects(context) if kind_of(each) == "mesh" and is_editable(each)]
        shown, shading = (
            [each for each in things if heat_map.is_shown(each.data)],
            getattr(context.space_data, "shading", None),
        )
        with object_mode(context):
            try:
                heat_map.hide(shown, shading) if shown else heat_map.show(things, shading)
            except Refusal as fault:
                self.report({"ERROR"}, str(fault))
                return {"CANCELLED"}
        return {"FINISHED"}


BUTTONS = [
    SCANMEND_OT_check,
    SCANMEND_OT_select_faults,
    SCANMEND_OT_update_modifier,
    SCANMEND_OT_remove_modifier,
    SCANMEND_OT_paint_mask,
    SCANMEND_OT_heat_map,
]
