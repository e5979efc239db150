"""Times Denoise in Blender on a million vertices: a first run, the redo panel, the modifier and local work.

Usage: python -m benchmarks.blender_speed ZIP [--processor], with a Python that has bpy.
"""

from __future__ import annotations

import os
import sys
import tempfile
from functools import partial
from typing import Any

import numpy as np

from .host_timing import RUNS, SIDE, STRENGTHS, install_extension, noisy_sheet, seconds, show

SELECTED = 500


class Race:
    def __init__(self, bpy: Any, archive: str) -> None:
        self.bpy, self.extension = bpy, install_extension(archive)
        self.points, self.quads = noisy_sheet()
        bpy.ops.mesh.primitive_grid_add(x_subdivisions=SIDE - 1, y_subdivisions=SIDE - 1)
        self.thing = bpy.context.object
        self.near = np.argsort(np.linalg.norm(self.points[:, :2] - SIDE / 2, axis=1))[:SELECTED]

    def denoise(self, mode: str = "OBJECT", *, first: bool = True, **settings: Any) -> float:
        """From the scan as it was, as after the redo panel's undo, until the scene is up to date."""
        bpy = self.bpy
        self.thing.data.attributes["position"].data.foreach_set("vector", self.points.ravel())
        self.thing.data.update()
        bpy.ops.object.mode_set(mode=mode)
        bpy.context.view_layer.update()
        if first:
            self.extension.forget_meshes()
        taken = seconds(lambda: (bpy.ops.scanmend.denoise(**settings), bpy.context.view_layer.update()))
        bpy.ops.object.mode_set(mode="OBJECT")
        return taken

    def select(self, vertices: Any) -> None:
        mesh, chosen = self.thing.data, np.isin(np.arange(len(self.points)), vertices)
        for elements in mesh.edges, mesh.polygons:
            elements.foreach_set("select", np.zeros(len(elements), bool))
        mesh.vertices.foreach_set("select", chosen)

    def slide(self, strength: float) -> None:
        self.extension.modifier.put(self.thing.modifiers[0], "Strength", strength)
        self.bpy.context.view_layer.update()

    def run(self) -> None:
        import scanmend

        call = min(seconds(lambda: scanmend.denoise(self.points, self.quads)) for _ in range(RUNS))
        whole = min(self.denoise() for _ in range(RUNS))
        show("the Python call", call)
        show("the operator", whole, call, "the Python call")
        show("a new strength in the redo panel", min(self.denoise(first=False, strength=s) for s in STRENGTHS), whole)

        self.select(np.arange(len(self.points)))
        edited = self.denoise("EDIT")
        show("all vertices in Edit Mode", edited)
        self.select(self.near)
        show(f"{SELECTED} vertices in Edit Mode", min(self.denoise("EDIT") for _ in range(RUNS)), edited, "all there")
        self.thing.vertex_groups.new().add(self.near.tolist(), 1, "REPLACE")
        show(f"{SELECTED} vertices in Weight Paint Mode", min(self.denoise("WEIGHT_PAINT") for _ in range(RUNS)), whole)

        show("adding the modifier", self.denoise(live=True), whole)
        show("a new strength on the modifier", min(seconds(partial(self.slide, each)) for each in STRENGTHS))
        self.extension.modifier.put(self.thing.modifiers[0], "Mask", self.thing.vertex_groups[0].name)
        show("the same with a mask", min(seconds(partial(self.slide, each)) for each in STRENGTHS))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as profile:
        os.environ["BLENDER_USER_RESOURCES"] = profile
        Race(__import__("bpy"), sys.argv[1]).run()
