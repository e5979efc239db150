"""Where the geometry's UVs, normals and materials part, which operations that merge points respect."""

from __future__ import annotations

from typing import Any

import hou
import numpy as np
from numpy.typing import NDArray

from .geometry import Topology, read_floats


def read_seams(geometry: Any, topology: Topology) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """For each polygon corner its UVs and the labels of its polygon, and its normal, as `Job.set_seams` takes them."""
    rows = {"point": topology.polygons.corners, "vertex": topology.sources, "prim": topology.prims[topology.sources]}
    columns, normals = [np.zeros(len(topology.sources))], None
    for owner in rows:
        for attrib in getattr(geometry, f"{owner}Attribs")():
            name, kind = attrib.name(), None if attrib.isArrayType() else attrib.dataType()
            if kind == hou.attribData.Float and (name.startswith("uv") or (name, attrib.size()) == ("N", 3)):
                stored = getattr(geometry, f"{owner}FloatAttribValuesAsString")(name, hou.numericData.Float64)
                values = read_floats(stored, attrib.size())[rows[owner]]
                if name != "N":
                    columns.append(values)
                elif owner != "prim":
                    normals = values
            elif kind == hou.attribData.String and owner == "prim" and attrib.size() == 1:
                columns.append(np.unique(geometry.primStringAttribValues(name), return_inverse=True)[1][rows[owner]])
    return np.column_stack(columns), normals
