"""The SOP's parameter interface and help card."""

from __future__ import annotations

from dataclasses import dataclass

from . import WARNING, Declaration

SUMMARY = "Restores a 3D scan, and keeps its attributes and its other primitives."
# Saved with every node, so that a later release can tell what its values meant.
SETTINGS_VERSION = 1


@dataclass
class Parm:
    name: str
    label: str
    help: str
    type: str = "string"
    default: str = ""
    extras: tuple[str, ...] = ()


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def menu(entries: dict[str, str]) -> tuple[str, ...]:
    return ("menu {", *(f"    {quoted(token)} {quoted(label)}" for token, label in entries.items()), "}")


def declared(operation: Declaration, parameter: Declaration) -> Parm:
    names = f"{operation['name']}_{parameter['name']}", parameter["label"], parameter["help"]
    hidden = f'hidewhen "{{ operation != {operation["name"]} }}"'
    if parameter["kind"] == "file":
        return Parm(*names, "file", "", (hidden, 'parmtag { "filechooser_mode" "read" }'))
    slider = f"range {{ {parameter['least']:g}! {parameter['usual_most']:g} }}"
    return Parm(*names, "float", f"{parameter['default']:g}", (hidden, slider))


def visible_parms(operations: list[Declaration]) -> list[Parm]:
    choices = menu({operation["name"]: operation["label"] for operation in operations})
    helps = ". ".join(f"{operation['label']}: {operation['help']}" for operation in operations)
    group_types = menu({"points": "Points", "prims": "Primitives"})
    return [
        Parm("group", "Group", "The part that may move; empty means all. The rest still guides it"),
        Parm("grouptype", "Group Type", "What the group holds", default="points", extras=group_types),
        Parm("mask", "Mask Attribute", "A float point attribute that scales each move, from 0 (pinned) to 1"),
        Parm("operation", "Operation", helps, default=operations[0]["name"], extras=choices),
        *(declared(operation, parameter) for operation in operations for parameter in operation["parameters"]),
    ]


def block(parm: Parm) -> str:
    lines = [f"name {quoted(parm.name)}", f"label {quoted(parm.label)}", f"type {parm.type}"]
    lines += [f"default {{ {quoted(parm.default)} }}", f"help {quoted(parm.help + '.')}", *parm.extras]
    return "    parm {\n" + "".join(f"        {line}\n" for line in lines) + "    }\n"


def dialog_script(operations: list[Declaration]) -> str:
    about = "The format of this node's saved values"
    version = Parm("settings_version", "Settings Version", about, "integer", str(SETTINGS_VERSION), ("invisible",))
    head = f'# {WARNING}\n\n{{\n    name scanmend\n    script scanmend\n    label "Scanmend"\n\n'
    head += f'    help {{\n        {quoted(SUMMARY)}\n    }}\n\n    inputlabel 1 "Scan"\n\n'
    return head + "".join(map(block, [*visible_parms(operations), version])) + "}\n"


def help_card(operations: list[Declaration]) -> str:
    entries = "".join(
        f"{parm.label}:\n    #id: {parm.name}\n\n    {parm.help}.\n\n" for parm in visible_parms(operations)
    )
    return f'''= Scanmend =

#type: node
#context: sop
#internal: scanmend

"""{SUMMARY}"""

Connect a polygon mesh. The node judges the noise itself and leaves a clean mesh alone; its info window says what it found.

Only `P` and `N` change. Curves, polygon soups, volumes and packed primitives pass through: unpack or convert them first.

@parameters

{entries}@related

- [Node:sop/smooth]
'''
