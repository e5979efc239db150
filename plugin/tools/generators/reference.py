"""The reference page."""

from __future__ import annotations

from . import WARNING, Declaration

HEAD = f"""<!-- {WARNING} -->

# Reference

Every operation and its parameters. A parameter has its name in Python, in C and on Blender's operator.
"""

SECTION = """
## {name}

{help}.

| Where | Call |
| --- | --- |
| Command | `scanmend {name} IN -o OUT` |
| Python | `scanmend.{name}(vertices, faces)`, `scanmend.{name}_file(source, target)` |
| C | `scanmend_job_new("{name}", &job)` |
| Blender | `bpy.ops.scanmend.{name}()` |
| Houdini | The Scanmend SOP, with Operation set to {label} |

| Parameter | Flag | In Houdini | Values | Default | Meaning |
| --- | --- | --- | --- | --- | --- |
"""


def row(operation: Declaration, parameter: Declaration) -> str:
    name, values, default = parameter["name"], "A file", "None"
    if parameter["kind"] == "number":
        values, default = f"{parameter['least']:g} to {parameter['most']:g}", f"{parameter['default']:g}"
    names = f"`{name}` | `--{name.replace('_', '-')}` | `{operation['name']}_{name}`"
    return f"| {names} | {values} | {default} | {parameter['help']} |\n"


def page(operations: list[Declaration]) -> str:
    return HEAD + "".join(
        SECTION.format(**operation) + "".join(row(operation, parameter) for parameter in operation["parameters"])
        for operation in operations
    )
