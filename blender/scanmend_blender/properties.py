"""The library's parameters as Blender properties, and back."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

import scanmend

# The stubs say that its functions return nothing.
PROPS: Any = bpy.props
LARGEST_INT = 2**31 - 1


def shown(operation: scanmend.Operation) -> list[scanmend.Parameter]:
    return [parameter for parameter in operation.parameters if not parameter.depth_only]


def number_property(parameter: scanmend.Parameter, names: dict[str, str], **limits: float) -> Any:
    if parameter.whole:
        return PROPS.IntProperty(**names, **{key: int(min(value, LARGEST_INT)) for key, value in limits.items()})
    return PROPS.FloatProperty(**names, **limits, precision=3)


def path_property(**names: str) -> Any:
    # Earlier versions take a path from the scene's folder without being told, and refuse the option.
    relative = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()
    return PROPS.StringProperty(**names, subtype="FILE_PATH", options=relative)


def default_of(parameter: scanmend.Parameter) -> Any:
    default = {"number": parameter.default, "flag": False, "choice": next(iter(parameter.choices), None)}
    return default.get(parameter.kind)


def is_set(parameter: scanmend.Parameter, stored: Any) -> bool:
    return bool(value_of(parameter, stored) != default_of(parameter))


def blender_property(parameter: scanmend.Parameter) -> Any:
    zero = {
        "automatic": f". {parameter.unset} is automatic",
        "length": ". 0 leaves it unset",
        "numbers": ". All 0 is automatic",
    }
    kind, names = (
        parameter.kind,
        {"name": parameter.label, "description": parameter.help + zero.get(parameter.kind, "")},
    )
    if kind == "number":
        limits = {"min": parameter.least, "max": parameter.most, "soft_max": parameter.usual_most}
        return number_property(parameter, names, default=parameter.default, **limits)
    if kind == "automatic":
        return number_property(parameter, names, default=parameter.unset, min=parameter.unset, max=parameter.most)
    if kind == "length":
        return PROPS.FloatProperty(**names, min=0, subtype="DISTANCE", precision=4)
    if kind == "flag":
        return PROPS.BoolProperty(**names)
    if kind == "choice":
        return PROPS.EnumProperty(**names, items=[(each, each.capitalize(), "") for each in parameter.choices])
    if kind == "numbers":
        return PROPS.FloatVectorProperty(**names, size=len(parameter.parts))
    return path_property(**names) if kind == "file" else PROPS.StringProperty(**names)


def value_of(parameter: scanmend.Parameter, stored: Any) -> Any:
    if isinstance(stored, float):
        # Blender holds 0.3 in 32 bits. Its shortest digits are what was typed.
        stored = float(str(np.float32(stored)))
    if parameter.kind == "numbers":
        return list(stored) if any(stored) else None
    if parameter.kind == "file":
        stored = bpy.path.abspath(stored)
    return None if parameter.kind not in ("number", "flag") and stored in ("", parameter.unset) else stored


def values_of(operation: scanmend.Operation, stored: dict[str, Any]) -> dict[str, Any]:
    """The library's settings, from the properties that are `stored`."""
    return {
        each.name: value_of(each, stored[each.name]) if each.name in stored else default_of(each)
        for each in shown(operation)
    }


def set_properties(operation: scanmend.Operation, settings: Any) -> dict[str, Any]:
    """Those that are not at their defaults, as plain values."""
    stored = ((each, getattr(settings, each.name)) for each in shown(operation))
    return {
        each.name: list(value) if each.kind == "numbers" else value for each, value in stored if is_set(each, value)
    }
