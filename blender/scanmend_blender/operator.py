"""An operator for each operation: a thin shell round a `Run`, blocking or modal."""

from __future__ import annotations

from typing import Any, ClassVar

import bpy

import scanmend

from .run import Run
from .target import DISPLACEMENT, Refusal

# The stubs say that its functions return nothing.
PROPS: Any = bpy.props
TIMER_SECONDS = 0.1
# While a run is under way the view may move, but nothing may edit the meshes.
NAVIGATION = ("MOUSEMOVE", "INBETWEEN_MOUSEMOVE", "MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF_MOTION", "TIMER")


def operator_id(operation: scanmend.Operation) -> str:
    return f"scanmend.{operation.name}"


def draw_settings(layout: Any, settings: Any, operation: scanmend.Operation, context: Any) -> None:
    layout.use_property_split, layout.use_property_decorate = True, False
    for parameter in operation.parameters:
        layout.prop(settings, parameter.name)
    if context.object and context.object.type == "MESH":
        layout.prop_search(settings, "vertex_group", context.object, "vertex_groups")
    else:
        layout.prop(settings, "vertex_group")
    layout.prop(settings, "store_displacement")


class RunsOperation:
    """Mixed into each operator."""

    bl_options: ClassVar[set[str]] = {"REGISTER", "UNDO"}
    operation: ClassVar[scanmend.Operation]

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        cls.poll_message_set("Select a mesh, in Object Mode or Edit Mode")
        selected = any(each.type == "MESH" for each in context.selected_objects)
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
        values = {}
        for parameter in self.operation.parameters:
            value = getattr(self, parameter.name)
            values[parameter.name] = (bpy.path.abspath(value) or None) if parameter.kind == "file" else value
        try:
            self.run = Run(context, self.operation.name, values, self.vertex_group)
        except (Refusal, scanmend.Error) as fault:
            self.report({"ERROR"}, str(fault))
            return False
        return True

    def finish(self: Any, context: Any) -> set[str]:
        try:
            lines = self.run.finish(context, self.store_displacement)
        except Refusal as fault:
            self.report({"ERROR"}, str(fault))
            return {"CANCELLED"}
        for line in lines:
            self.report({"INFO"}, line)
        for line in self.run.skipped:
            self.report({"WARNING"}, line)
        return {"FINISHED"}


def blender_property(parameter: scanmend.Parameter) -> Any:
    if parameter.kind == "file":
        return PROPS.StringProperty(name=parameter.label, description=parameter.help, subtype="FILE_PATH")
    return PROPS.FloatProperty(
        name=parameter.label,
        description=parameter.help,
        default=parameter.default,
        min=parameter.least,
        max=parameter.most,
        soft_max=parameter.usual_most,
    )


def operator_class(operation: scanmend.Operation) -> type:
    properties = {parameter.name: blender_property(parameter) for parameter in operation.parameters}
    properties["vertex_group"] = PROPS.StringProperty(
        name="Vertex Group", description="Scale each vertex's move by its weight in this group"
    )
    properties["store_displacement"] = PROPS.BoolProperty(
        name="Store Displacement", description=f"Keep how far each vertex moved in the attribute {DISPLACEMENT}"
    )
    fields = {"bl_idname": operator_id(operation), "bl_label": operation.label, "bl_description": operation.help}
    namespace = {**fields, "operation": operation, "__annotations__": properties}
    return type(f"SCANMEND_OT_{operation.name}", (RunsOperation, bpy.types.Operator), namespace)
