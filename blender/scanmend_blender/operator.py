"""An operator for each of the library's operations, and its settings as a panel shows them."""

from __future__ import annotations

from typing import Any, ClassVar

import bpy

import scanmend

from .dictionaries import Learning, Teaching
from .faults import findings
from .heat_map import DISPLACEMENT
from .modal import RunsJobs
from .modes import chosen_objects, objects_at_hand
from .properties import PROPS, blender_property, is_set, path_property, set_properties, shown, values_of
from .run import LiveDenoising, Mending, Run
from .target import kind_of

TOOLS = {"teach": Teaching, "learn": Learning}
# Beside the published method's own settings.
ADVANCED = ("method", "dictionary", "quality", "stripes", "treat_as", "group", "seed", "store_displacement")
# Clean has the settings of all its steps, and shows only these.
CLEAN_SETTINGS = ("solid", "faces", "largest", "cut_ground", "strength", "max_size")
LIVE = "Leave the mesh as it is, and add a modifier with a strength and a mask that can change at any time"
SAMPLES = [
    ("board", "Flat Board", "Each selected mesh is a scan of a flat board, cropped to the board"),
    ("model", "Known Object", "The active mesh is a clean model, and the other selected ones are scans that lie on it"),
]


def operator_id(operation: scanmend.Operation) -> str:
    return f"scanmend.{operation.name}"


def own_properties(operation: scanmend.Operation) -> dict[str, Any]:
    """Those that are not the library's parameters."""
    output = path_property(name="Output", description="The dictionary to write, a .safetensors file")
    if operation.name == "learn":
        return {"output": output, "atlas": path_property(name="Atlas", description="A PNG to draw its atoms in")}
    if operation.name == "teach":
        return {"sample": PROPS.EnumProperty(name="Scans Of", items=SAMPLES), "output": output}
    own = {
        "vertex_group": PROPS.StringProperty(
            name="Vertex Group", description="Work only where this group has weight, and scale each move by it"
        ),
        "store_displacement": PROPS.BoolProperty(
            name="Store Displacement", description=f"Keep how far each vertex moved in the attribute {DISPLACEMENT}"
        ),
    }
    if operation.name == "denoise":
        own["live"] = PROPS.BoolProperty(name="As Modifier", description=LIVE, options={"SKIP_SAVE"})
    return own


def kinds_at_hand(context: Any) -> set[str]:
    return {kind_of(each) for each in objects_at_hand(context)} or {"mesh"}


def draw_settings(layout: Any, settings: Any, operation: scanmend.Operation, context: Any) -> None:
    layout.use_property_split, layout.use_property_decorate = True, False
    kinds, method = kinds_at_hand(context), getattr(settings, "method", "auto")
    # One that is set stays in sight, so that the warning about it can be heeded.
    drawn = [
        parameter
        for parameter in shown(operation)
        if any(parameter.applies(kind, method) for kind in kinds)
        or is_set(parameter, getattr(settings, parameter.name))
    ]
    names = [each.name for each in drawn] + [name for name in own_properties(operation) if name != "live"]
    advanced = {*ADVANCED, *(each.name for each in drawn if each.section == "method")}
    advanced |= set(names) - set(CLEAN_SETTINGS) if operation.name == "clean" else set()

    def draw(part: Any, name: str) -> None:
        if name == "vertex_group" and context.object and context.object.type == "MESH":
            part.prop_search(settings, name, context.object, "vertex_groups")
        else:
            part.prop(settings, name)

    for name in (name for name in names if name not in advanced):
        draw(layout, name)
    header, body = layout.panel(f"scanmend_{operation.name}_advanced", default_closed=True)
    header.label(text="Advanced")
    for name in (name for name in names if name in advanced and body):
        draw(body, name)


class RunsOperation(RunsJobs):
    """Mixed into each operation's operator."""

    operation: ClassVar[scanmend.Operation]

    @classmethod
    def description(cls: Any, context: Any, properties: Any) -> str:
        return str(LIVE if getattr(properties, "live", False) else cls.operation.help)

    def draw(self: Any, context: Any) -> None:
        if self.operation.name == "denoise":
            self.layout.prop(self, "live")
        draw_settings(self.layout, self, self.operation, context)

    def start(self: Any, context: Any) -> Run:
        name, stored = self.operation.name, set_properties(self.operation, self)
        values = values_of(self.operation, stored)
        own = {key: getattr(self, key) for key in own_properties(self.operation)}
        if name in TOOLS:
            return TOOLS[name](context, name, values, own)
        if own.get("live"):
            return LiveDenoising(chosen_objects(context), context.mode, values, own, stored)
        for each in chosen_objects(context):
            findings.pop(each.data.session_uid, None)
        return Mending(context, name, values, own)


def operator_class(operation: scanmend.Operation) -> type:
    properties = {each.name: blender_property(each) for each in shown(operation)} | own_properties(operation)
    fields = {"bl_idname": operator_id(operation), "bl_label": operation.label, "bl_description": operation.help}
    # A tool changes nothing that undo could restore, and a redo panel would write its file again.
    options = set() if operation.name in TOOLS else {"REGISTER", "UNDO"}
    namespace = {**fields, "bl_options": options, "operation": operation, "__annotations__": properties}
    return type(f"SCANMEND_OT_{operation.name}", (RunsOperation, bpy.types.Operator), namespace)
