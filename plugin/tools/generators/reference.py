"""The reference page."""

from __future__ import annotations

from . import WARNING, Declaration
from .python import functions

HEAD = f"""<!-- {WARNING} -->

# Reference

Every operation and its parameters. A parameter has its name in Python, in C, in a recipe and on Blender's \
operator. Its flag has hyphens for underscores, and in Houdini the operation's name comes first, as in \
`fill_max_size`. In both hosts 0 stands for no value, or -1 where 0 is one, and the parameters marked † are absent, \
as they matter only to depth images and range scans. A setting that has no effect on the input gives a note \
that names it, and the run goes on.
"""

SECTION = """
## {name}

{help}.

| Where | Call |
| --- | --- |
| Command | `scanmend {command} -o OUT` |
| Python | {python} |
| C | `scanmend_job_new("{name}", &job)` |
{hosts}
| Parameter | Values | Default | Applies to | Meaning |
| --- | --- | --- | --- | --- |
"""

BLENDER = "| Blender | `bpy.ops.scanmend.{name}()` |\n"
HOUDINI = "| Houdini | The Scanmend {label} node |\n"
# The tools that not both hosts have.
HOSTS = {"convert": "", "teach": BLENDER}


def values_and_default(parameter: Declaration) -> tuple[str, str]:
    kind = parameter["kind"]
    if kind in ("number", "automatic"):
        span = f"{parameter['least']:g} to {parameter['most']:g}" + (", whole" if parameter["whole"] else "")
        return span, f"{parameter['default']:g}" if kind == "number" else "Automatic"
    if kind == "choice":
        return ", ".join(f"`{choice}`" for choice in parameter["choices"]), f"`{parameter['choices'][0]}`"
    if kind == "numbers":
        return ",".join(parameter["parts"]), "None"
    return ("On or off", "Off") if kind == "flag" else (f"A {kind}", "None")


def scope(parameter: Declaration) -> str:
    def case(kind: str, methods: list[str]) -> str:
        named = [method for method in methods if method != "auto"]
        return kind if len(named) == 3 or kind == "point cloud" else f"{kind} ({', '.join(named)})"

    cases = [case(kind, methods) for kind, methods in parameter["applies_to"].items() if methods]
    return "Any input" if cases == list(parameter["applies_to"]) else ", ".join(cases).capitalize()


def section(operation: Declaration) -> str:
    calls = (f"`scanmend.{each.name}({', '.join(a.name for a in each.positional)})`" for each in functions(operation))
    hosts = HOSTS.get(operation["name"], BLENDER + HOUDINI).format(**operation)
    command = "train --noise-sample IN" if operation["name"] == "teach" else f"{operation['name']} IN"
    return SECTION.format(**operation, command=command, python=", ".join(calls), hosts=hosts) + "".join(
        f"| `{each['name']}`{' †' * each['depth_only']} | {' | '.join(values_and_default(each))} "
        f"| {scope(each)} | {each['help']} |\n"
        for each in operation["parameters"]
        if any(each["applies_to"].values())
    )


def page(operations: list[Declaration]) -> str:
    return HEAD + "".join(map(section, operations))
