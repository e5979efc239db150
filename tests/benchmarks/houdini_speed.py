"""Times the SOP's code on a million points, against the double of `hou`: a first cook, and later ones.

Usage: python -m benchmarks.houdini_speed ZIP [--processor]
"""

from __future__ import annotations

import importlib
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from zipfile import ZipFile

import numpy as np

from .host_timing import RUNS, STRENGTHS, noisy_sheet, seconds, show


def race(hou: Any, sop: Any, scanmend: Any) -> None:
    points, quads = noisy_sheet()
    prims, places = np.indices(quads.shape, np.int32).reshape(2, -1)
    corners = {"point": quads.ravel(), "prim": prims, "place": places, "closed": np.ones_like(prims)}
    # The double's verb and count are loops in Python, which Houdini's are not.
    found = {f"scanmend_{name}": hou.Attrib(values) for name, values in corners.items()}
    hou.SopVerb.execute = lambda verb, scratch, inputs: scratch._attribs.update(vertex=found)
    hou.Geometry.intrinsicValue = lambda geometry, name: quads.size
    parms = {"settings_version": sop.SETTINGS_VERSION, "operation": "denoise", "fault_groups": 0}
    parms |= dict.fromkeys(("group", "mask", "displacement_attribute", "noise_attribute"), "")
    for each in scanmend.describe("denoise").parameters:
        by_kind = {"number": each.default, "flag": 0, "numbers": (0,), "choice": next(iter(each.choices), "")}
        parms[f"denoise_{each.name}"] = by_kind.get(each.kind, "")
    geometry, last = hou.Geometry(), SimpleNamespace(_cached={})
    geometry._attribs["point"] = {"P": hou.Attrib(points), "mask": hou.Attrib(points[:, 0] / 500)}

    def cook(*, first: bool = False, **changed: Any) -> float:
        node = hou.SopNode(geometry, parms | changed)
        node._cached = last._cached = {} if first else last._cached
        return seconds(lambda: sop.cook(node))

    whole = min(cook(first=True) for _ in range(RUNS))
    show("a first cook", whole)
    show("a new strength", min(cook(denoise_strength=each) for each in STRENGTHS), whole)
    show("a new mask", min(cook(mask="mask") for _ in range(RUNS)), whole)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as packages, ZipFile(sys.argv[1]) as archive:
        archive.extractall(packages)
        sys.path[:0] = [str(Path(__file__).parents[1] / "houdini"), f"{packages}/scanmend/scripts/python"]
        race(*map(importlib.import_module, ("hou", "scanmend_houdini.sop", "scanmend")))
