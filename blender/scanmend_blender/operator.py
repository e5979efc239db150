"""An operator for each operation: a thin shell round a `Run`, blocking or modal."""

from __future__ import annotations

from typing import Any, ClassVar

import bpy

import scanmend

from .properties import PROPS, blender_property, is_set, path_property, shown, value_of
from .run import Learning, Run
from .target import OBJECT_TYPES, Refusal, kind_of
from .writing import DISPLACEMENT

TIMER_SECONDS = 0.1
# While a run is under way the view may move, but nothing may edit the meshes.
NAVIGATION = ("MOUSEMOVE", "INBETWEEN_MOUSEMOVE", "MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF_MOTION", "TIMER")


def operator_id(operation: scanmend.Operation) -> str:
    return f"scanmend.{operation.name}"


def own_properties(operation: scanmend.Operation) -> dict[str, Any]:
    """Those that are not the library's parameters."""
    if operation.name == "learn":
        return {
            "output": path_property(name="Output", description="The dictionary to write"),
            "atlas": path_property(name="Atlas", description="A PNG to draw its atoms in"),
        }
    return {
        "vertex_group": PROPS.StringProperty(
            name="Vertex Group", description="Work only where this group has weight, and scale each move by it"
        ),
        "store_displacement": PROPS.BoolProperty(
            name="Store Displacement", description=f"Keep how far each vertex moved in the attribute {DISPLACEMENT}"
        ),
    }


def draw_settings(layout: Any, settings: Any, operation: scanmend.Operation, context: Any) -> None:
    layout.use_property_split, layout.use_property_decorate = True, False
    kinds = {kind_of(each) for each in context.selected_objects if each.type in OBJECT_TYPES} or {"mesh"}
    method = getattr(settings, "method", "auto")
    # One that is set stays in sight, so that the warning about it can be heeded.
    drawn = [
        parameter
        for parameter in shown(operation)
        if any(parameter.applies(kind, method) for kind in kinds)
        or is_set(parameter, getattr(settings, parameter.name))
    ]
    folded = [parameter for parameter in drawn if parameter.section == "method"]
    for parameter in drawn:
        if parameter not in folded:
            layout.prop(settings, parameter.name)
    for name in own_properties(operation):
        if name == "vertex_group" and context.object and context.object.type == "MESH":
            layout.prop_search(settings, name, context.object, "vertex_groups")
        else:
            layout.prop(settings, name)
    if folded:
        header, body = layout.panel(f"scanmend_{operation.name}_method", default_closed=True)
        header.label(text="Method Settings")
        for parameter in folded if body else ():
            body.prop(settings, parameter.name)


class RunsOperation:
    """Mixed into each operator."""

    operation: ClassVar[scanmend.Operation]

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        cls.poll_message_set("Select a mesh or a point cloud, in Object Mode or Edit Mode")
        selected = any(each.type in OBJECT_TYPES for each in context.selected_objects)
        return bool(context.mode == "EDIT_MESH" or (context.mode == "OBJECT" and selected))

    def draw(self: Any, context: Any) -> None:
        draw_settings(self.layout, self, self.operation, context)

    def execute(self: Any, context: Any) -> set[str]:
        return self.finish(context) if self.begin(context) else {"CANCELLED"}

    def invoke(self: Any, context: Any, event: Any) -> set[str]:
        if not self.begin(context):
            return {"CANCELLED"}
        self.timer = context.window_manager.event_timer_add(TIMER_SECONDS, window=context.window)
        context.window_manager.progress_begin(0, 100)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self: Any, context: Any, event: Any) -> set[str]:
        if event.type == "ESC":
            self.cancel(context)
            self.report({"INFO"}, f"{self.bl_label} was cancelled, and nothing changed")
            return {"CANCELLED"}
        if self.run.poll():
            self.hide_progress(context)
            return self.finish(context)  # type: ignore[no-any-return]
        percent = round(100 * self.run.progress)
        context.window_manager.progress_update(percent)
        context.workspace.status_text_set(f"{self.bl_label}: {percent}%. Esc cancels")
        return {"PASS_THROUGH"} if event.type.startswith(NAVIGATION) else {"RUNNING_MODAL"}

    def cancel(self: Any, context: Any) -> None:
        """Blender calls this too, when the window closes or another file is loaded."""
        self.run.cancel()
        self.hide_progress(context)

    def hide_progress(self: Any, context: Any) -> None:
        context.window_manager.event_timer_remove(self.timer)
        context.window_manager.progress_end()
        if context.workspace:
            context.workspace.status_text_set(None)

    def begin(self: Any, context: Any) -> bool:
        values = {each.name: value_of(each, getattr(self, each.name)) for each in shown(self.operation)}
        own = {name: getattr(self, name) for name in own_properties(self.operation)}
        try:
            self.run = (Learning if self.operation.name == "learn" else Run)(context, self.operation.name, values, own)
        except (Refusal, scanmend.Error) as fault:
            self.report({"ERROR"}, str(fault))
            return False
        return True

    def finish(self: Any, context: Any) -> set[str]:
        try:
            lines = self.run.finish(context)
        except Refusal as fault:
            self.report({"ERROR"}, str(fault))
            return {"CANCELLED"}
        for line in lines:
            self.report({"INFO"}, line)
        for line in self.run.warnings:
            self.report({"WARNING"}, line)
        return {"FINISHED"}


def operator_class(operation: scanmend.Operation) -> type:
    properties = {each.name: blender_property(each) for each in shown(operation)} | own_properties(operation)
    fields = {"bl_idname": operator_id(operation), "bl_label": operation.label, "bl_description": operation.help}
    # Learning changes nothing that undo could restore, and a redo panel would write its file again.
    options = set() if operation.name == "learn" else {"REGISTER", "UNDO"}
    namespace = {**fields, "bl_options": options, "operation": operation, "__annotations__": properties}
    return type(f"SCANMEND_OT_{operation.name}", (RunsOperation, bpy.types.Operator), namespace)
