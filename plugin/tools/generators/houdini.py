"""The SOP's parameter interface, Tab-menu entries and help card."""

from __future__ import annotations

from dataclasses import dataclass, replace
from textwrap import indent

from . import WARNING, Declaration

SUMMARY = "Restores a 3D scan, and keeps its attributes and its other primitives."
# Saved with every node, so that a later release can tell what its values meant.
SETTINGS_VERSION = 2
# A hidden parameter, by which the others are hidden where they have no effect.
HAS_FACES = 'nprims(opinputpath(".", 0)) > 0'
# Saved nodes that were left at the default follow it.
FIRST_OPERATION = "denoise"
CHECK: Declaration = {
    "name": "check",
    "label": "Check",
    "help": "Change nothing, and put the faults into groups",
    "parameters": [],
}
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
    folder: str = ""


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


def output_parms() -> list[Parm]:
    moved = "A float point attribute to write how far each point moved to; empty writes none"
    noise = "A float point attribute to write the size of the noise at each point to; empty writes none"
    faults = (
        "Put the holes, debris, non-manifold edges and self-intersections that are left into groups named scanmend_KIND"
    )
    moves = "hidewhen " + quoted("{ operation != denoise operation != restore operation != clean }")
    parms = [
        Parm("displacement_attribute", "Displacement Attribute", moved, extras=(moves,)),
        Parm("noise_attribute", "Noise Attribute", noise, extras=(only_for("denoise"),)),
        Parm("fault_groups", "Fault Groups", faults, "toggle", "0", ("hidewhen " + quoted("{ operation == check }"),)),
    ]
    return [replace(parm, folder="Outputs") for parm in parms]


def visible_parms(operations: list[Declaration]) -> list[Parm]:
    operations = [*operations, CHECK]
    choices = menu({operation["name"]: operation["label"] for operation in operations})
    helps = ". ".join(f"{operation['label']}: {operation['help']}" for operation in operations)
    group_types = menu({"points": "Points", "prims": "Primitives"})
    return [
        Parm("group", "Group", "The part that may move or gain faces; empty means all. The rest still guides it"),
        Parm("grouptype", "Group Type", "What the group holds", default="points", extras=group_types),
        Parm("mask", "Mask Attribute", "A float point attribute that scales each move, from 0 (pinned) to 1"),
        Parm("operation", "Operation", helps, default=FIRST_OPERATION, extras=choices),
        file_parm("learn", "output", "Output", "The dictionary to write whenever the node cooks", "write"),
        file_parm("learn", "atlas", "Atlas", "A PNG to draw its atoms in", "write"),
        *(
            replace(
                declared(operation["name"], parameter), folder="Method Settings" * (parameter["section"] == "method")
            )
            for operation in operations
            for parameter in operation["parameters"]
            if not parameter["depth_only"]
        ),
        *output_parms(),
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
    blocks = {
        name: "".join(block(parm) for parm in parms if parm.folder == name)
        for name in ("", "Outputs", "Method Settings")
    }
    return head + blocks.pop("") + "".join(folder(*each) for each in blocks.items()) + "}\n"


def folder(label: str, blocks: str) -> str:
    names = f"        name {quoted(label.lower().replace(' ', '_'))}\n        label {quoted(label)}\n\n"
    return "    groupcollapsible {\n" + names + indent(blocks, "    ") + "    }\n"


def tool(operation: Declaration) -> str:
    name = "$HDA_DEFAULT_TOOL" if operation["name"] == FIRST_OPERATION else f"scanmend_{operation['name']}"
    return f"""  <tool name="{name}" label="Scanmend {operation["label"]}" icon="$HDA_ICON">
    <toolSubmenu>Scanmend</toolSubmenu>
    <toolMenuContext name="network"><contextOpType>$HDA_TABLE_AND_NAME</contextOpType></toolMenuContext>
    <toolMenuContext name="viewer"><contextNetType>SOP</contextNetType></toolMenuContext>
    <script scriptType="python"><![CDATA[import soptoolutils
node = soptoolutils.genericTool(kwargs, "$HDA_NAME")
node.setParms({{"operation": "{operation["name"]}"}})
node.setName("scanmend_{operation["name"]}1", unique_name=True)]]></script>
  </tool>
"""


def shelf(operations: list[Declaration]) -> str:
    """A Tab-menu entry for each operation."""
    tools = "".join(map(tool, [*operations, CHECK]))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<shelfDocument>\n  <!-- {WARNING} -->\n{tools}</shelfDocument>\n'


def help_card(operations: list[Declaration]) -> str:
    entries = "".join(
        f"{parm.label}:\n    #id: {parm.name}\n\n    {parm.help}.\n\n" for parm in visible_parms(operations)
    )
    return f'''= Scanmend =

#type: node
#context: sop
#internal: scanmend

"""{SUMMARY}"""

Connect a polygon mesh or a point cloud. The node judges the noise and the holes itself; its info window says what it found. Denoise keeps its analysis, so a new strength or mask cooks at once.

New points and polygons come last, with attributes and groups from their surroundings. Curves, polygon soups, volumes and packed primitives pass through: unpack or convert them first.

@parameters

{entries}@related

- [Node:sop/smooth]
'''
