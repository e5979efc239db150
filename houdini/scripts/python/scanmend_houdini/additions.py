"""Gives new points, vertices or primitives the attributes and groups of the old ones that they come from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import hou
import numpy as np
from numpy.typing import NDArray

MEMBERS = {"point": "points", "vertex": "vertices", "prim": "prims"}


def is_smooth(attrib: hou.Attrib) -> bool:
    """Rotations, matrices and capture weights are stored as floats, but a blend of them is none of theirs."""
    return attrib.size() <= 4 and attrib.name() != "orient" and not attrib.indexPairPropertyTables()


@dataclass(frozen=True)
class Additions:
    """`rows` are the new elements' places in the attributes of `owner`, and `sources` those of their sources."""

    geometry: hou.Geometry
    owner: str
    rows: NDArray[Any]
    sources: NDArray[Any]
    element: Callable[[int], Any]
    row_of: Callable[[Any], int]
    # From a float attribute's name and values, those of the new elements.
    blend: Callable[[str, NDArray[Any]], NDArray[Any]] | None = None

    def inherit(self) -> None:
        for attrib in getattr(self.geometry, f"{self.owner}Attribs")():
            if attrib.isArrayType() or attrib.dataType() == hou.attribData.Dict:
                self.copy_one_by_one(attrib)
            elif attrib.dataType() == hou.attribData.String:
                self.copy_strings(attrib)
            elif (self.owner, attrib.name()) != ("point", "P"):
                self.carry_numbers(attrib)
        for group in getattr(self.geometry, f"{self.owner}Groups")():
            members = [self.row_of(each) for each in getattr(group, MEMBERS[self.owner])()]
            if joining := self.rows[np.isin(self.sources, members)].tolist():
                group.add([self.element(row) for row in joining])

    def copy_one_by_one(self, attrib: hou.Attrib) -> None:
        for row, source in zip(self.rows.tolist(), self.sources.tolist()):
            self.element(row).setAttribValue(attrib, self.element(source).attribValue(attrib))

    def copy_strings(self, attrib: hou.Attrib) -> None:
        stored = getattr(self.geometry, f"{self.owner}StringAttribValues")(attrib.name())
        values = np.array(stored, object).reshape(-1, attrib.size())
        values[self.rows] = values[self.sources]
        getattr(self.geometry, f"set{self.owner.title()}StringAttribValues")(attrib.name(), values.ravel().tolist())

    def carry_numbers(self, attrib: hou.Attrib) -> None:
        name, is_float = attrib.name(), attrib.dataType() == hou.attribData.Float
        kind, width = ("Float", hou.numericData.Float64) if is_float else ("Int", hou.numericData.Int64)
        stored = getattr(self.geometry, f"{self.owner}{kind}AttribValuesAsString")(name, width)
        values = np.frombuffer(stored, np.float64 if is_float else np.int64).reshape(-1, attrib.size()).copy()
        added = values[self.sources]
        if self.blend and is_float and is_smooth(attrib):
            nearest, added = added, self.blend(name, values)
            if name == "N":
                lengths = [np.linalg.norm(each, axis=1, keepdims=True) for each in (nearest, added)]
                added *= lengths[0] / lengths[1].clip(1e-300)
        values[self.rows] = added
        getattr(self.geometry, f"set{self.owner.title()}{kind}AttribValuesFromString")(name, values.tobytes(), width)
