"""Builds Geometry Nodes groups from expressions."""

from __future__ import annotations

from typing import Any

import bpy

# The spacing of the nodes in the editor.
COLUMN, ROW = 220, 200


def geometry_group(name: str) -> Any:
    groups: Any = bpy.data.node_groups
    tree = groups.new(name, "GeometryNodeTree")
    tree.is_modifier = True
    for side in "INPUT", "OUTPUT":
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    return tree


class Builder:
    """Each method takes sockets or constants, and gives a socket."""

    def __init__(self, tree: Any) -> None:
        self.tree = tree
        self.columns: dict[str, int] = {}

    def node(self, kind: str, inputs: dict[Any, Any] | None = None, **properties: Any) -> Any:
        node = self.tree.nodes.new(kind)
        for name, value in properties.items():
            setattr(node, name, value)
        column = 0
        for key, value in (inputs or {}).items():
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, node.inputs[key])
                column = max(column, self.columns[value.node.name] + 1)  # type: ignore[union-attr]
            else:
                node.inputs[key].default_value = value
        node.location = column * COLUMN, -ROW * list(self.columns.values()).count(column)
        self.columns[node.name] = column
        return node.outputs

    def math(self, operation: str, *values: Any) -> Any:
        return self.node("ShaderNodeMath", dict(enumerate(values)), operation=operation)[0]

    def vector(self, operation: str, *values: Any) -> Any:
        outputs = self.node("ShaderNodeVectorMath", dict(enumerate(values)), operation=operation)
        return outputs["Value" if operation in ("LENGTH", "DISTANCE") else "Vector"]

    def scaled(self, vector: Any, scale: Any) -> Any:
        return self.node("ShaderNodeVectorMath", {0: vector, "Scale": scale}, operation="SCALE")[0]

    def attribute(self, name: Any, kind: str) -> Any:
        """Gives both outputs: the values, and whether it exists."""
        return self.node("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind)

    def switch(self, kind: str, condition: Any, if_false: Any, if_true: Any) -> Any:
        return self.node("GeometryNodeSwitch", {0: condition, 1: if_false, 2: if_true}, input_type=kind)[0]

    def first(self, geometry: Any, value: Any, kind: str) -> Any:
        """The value at the first point."""
        return self.node("GeometryNodeSampleIndex", {"Geometry": geometry, "Value": value}, data_type=kind)[0]

    def anywhere(self, geometry: Any, condition: Any, domain: str) -> Any:
        inputs = {"Geometry": geometry, "Selection": condition, "Attribute": 1}
        return self.math("GREATER_THAN", self.node("GeometryNodeAttributeStatistic", inputs, domain=domain)["Sum"], 0)

    def without(self, geometry: Any, attribute: str) -> Any:
        return self.node("GeometryNodeRemoveAttribute", {"Geometry": geometry, "Name": attribute})[0]

    def warn(self, condition: Any, message: str) -> None:
        if bpy.app.version >= (4, 3):  # which brought this node
            self.node("GeometryNodeWarning", {"Show": condition, "Message": message}, warning_type="WARNING")
