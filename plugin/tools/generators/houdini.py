"""The SOP's parameter interface and help card."""

from __future__ import annotations

from dataclasses import dataclass, replace
from textwrap import indent

from . import WARNING, Declaration

SUMMARY = "Restores a 3D scan, and keeps its attributes and its other primitives."
# Saved with every node, so that a later release can tell what its values meant.
SETTINGS_VERSION = 2
# A hidden parameter, by which the others are hidden where they have no effect.
HAS_FACES = 'nprims(opinputpath(".", 0)) > 0'
METHODS = ("auto", "trained", "local", "global")
UNSET = {"automatic": ". {} is automatic", "length": ". 0 leaves it unset", "numbers": ". All 0 is automatic"}


@dataclass
class Parm:
    name: str
    label: str
    help: str
    type: str = "string"
    default: str = ""
    extras: tuple[str, ...] = ()
    size: int = 1
    is_folded: bool = False


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def menu(entries: dict[str, str]) -> tuple[str, ...]:
    return ("menu {", *(f"    {quoted(token)} {quoted(label)}" for token, label in entries.items()), "}")


def only_for(operation: str, *unless: str) -> str:
    return "hidewhen " + quoted(" ".join(f"{{ {case} }}" for case in (f"operation != {operation}", *unless)))


def idle_cases(operation: str, parameter: Declaration) -> list[str]:
    """The conditions under which a parameter has no effect."""
    on_meshes, on_clouds = (parameter["applies_to"][kind] for kind in ("mesh", "point cloud"))
    idle = [f" {operation}_method == {method}" for method in METHODS if method not in on_meshes] if on_meshes else [""]
    return [f"has_faces == 1{case}" for case in idle] + ["has_faces == 0"] * (not on_clouds)


def file_parm(operation: str, name: str, label: str, about: str, mode: str) -> Parm:
    extras = only_for(operation), f'parmtag {{ "filechooser_mode" "{mode}" }}'
    return Parm(f"{operation}_{name}", label, about, "file", "", extras)


def declared(operation: str, parameter: Declaration) -> Parm:
    kind, hidden = parameter["kind"], only_for(operation, *idle_cases(operation, parameter))
    unset = -1 if kind == "automatic" and parameter["least"] == 0 else 0
    about = parameter["help"] + UNSET.get(kind, "").format(unset)
    if kind == "file":
        return file_parm(operation, parameter["name"], parameter["label"], about, "read")
    parm = Parm(f"{operation}_{parameter['name']}", parameter["label"], about, extras=(hidden,))
    if kind == "name":
        return parm
    if kind == "choice":
        choices = menu({choice: choice.capitalize() for choice in parameter["choices"]})
        return replace(parm, default=parameter["choices"][0], extras=(hidden, *choices))
    if kind == "flag":
        return replace(parm, type="toggle", default="0")
    if kind == "numbers":
        return replace(parm, type="float", default="0", size=len(parameter["parts"]))
    least, most = (
        parameter["least"] if kind == "number" else unset,
        parameter.get("usual_most", parameter.get("most", 1)),
    )
    slider, stored = f"range {{ {least:.12g}! {most:.12g} }}", "integer" if parameter.get("whole") else "float"
    return replace(parm, type=stored, default=f"{parameter.get('default', unset):g}", extras=(hidden, slider))


def visible_parms(operations: list[Declaration]) -> list[Parm]:
    choices = menu({operation["name"]: operation["label"] for operation in operations})
    helps = ". ".join(f"{operation['label']}: {operation['help']}" for operation in operations)
    group_types = menu({"points": "Points", "prims": "Primitives"})
    return [
        Parm("group", "Group", "The part that may move or gain faces; empty means all. The rest still guides it"),
        Parm("grouptype", "Group Type", "What the group holds", default="points", extras=group_types),
        Parm("mask", "Mask Attribute", "A float point attribute that scales each move, from 0 (pinned) to 1"),
        Parm("operation", "Operation", helps, default=operations[0]["name"], extras=choices),
        file_parm("learn", "output", "Output", "The dictionary to write whenever the node cooks", "write"),
        file_parm("learn", "atlas", "Atlas", "A PNG to draw its atoms in", "write"),
        *(
            replace(declared(operation["name"], parameter), is_folded=parameter["section"] == "method")
            for operation in operations
            for parameter in operation["parameters"]
            if not parameter["depth_only"]
        ),
    ]


def block(parm: Parm) -> str:
    lines = [f"name {quoted(parm.name)}", f"label {quoted(parm.label)}", f"type {parm.type}"]
    lines += [f"size {parm.size}"] * (parm.size > 1)
    default = f"[ {quoted(parm.default)} hscript-expr ]" if parm.default == HAS_FACES else quoted(parm.default)
    lines += [
        f"default {{ {' '.join([default] * parm.size)} }}",
        f"help {quoted(parm.help + '.')}",
        *parm.extras,
    ]
    return "    parm {\n" + "".join(f"        {line}\n" for line in lines) + "    }\n"


def dialog_script(operations: list[Declaration]) -> str:
    about = "The format of this node's saved values"
    version = Parm("settings_version", "Settings Version", about, "integer", str(SETTINGS_VERSION), ("invisible",))
    head = f'# {WARNING}\n\n{{\n    name scanmend\n    script scanmend\n    label "Scanmend"\n\n'
    head += f'    help {{\n        {quoted(SUMMARY)}\n    }}\n\n    inputlabel 1 "Scan"\n\n'
    about = "Whether the input is a mesh"
    parms = [
        *visible_parms(operations),
        version,
        Parm("has_faces", "Has Faces", about, "integer", HAS_FACES, ("invisible",)),
    ]
    shown, folded = ("".join(block(parm) for parm in parms if parm.is_folded == fold) for fold in (False, True))
    folder = '    groupcollapsible {\n        name "method_settings"\n        label "Method Settings"\n\n'
    return head + shown + folder + indent(folded, "    ") + "    }\n}\n"


def help_card(operations: list[Declaration]) -> str:
    entries = "".join(
        f"{parm.label}:\n    #id: {parm.name}\n\n    {parm.help}.\n\n" for parm in visible_parms(operations)
    )
    return f'''= Scanmend =

#type: node
#context: sop
#internal: scanmend

"""{SUMMARY}"""

Connect a polygon mesh or a point cloud. The node judges the noise and the holes itself; its info window says what it found.

New points and polygons come last, with attributes and groups from their surroundings. Curves, polygon soups, volumes and packed primitives pass through: unpack or convert them first.

@parameters

{entries}@related

- [Node:sop/smooth]
'''
