"""The runs that write a dictionary from all the selected meshes, and change none."""

from __future__ import annotations

from typing import Any

import bpy

import scanmend

from .modes import chosen_objects
from .run import Run
from .target import Refusal, Target, read_targets


def output_path(own: dict[str, Any]) -> str:
    if not own["output"]:
        raise Refusal("Choose the Output file first, under Advanced in the sidebar's Scanmend tab")
    return bpy.path.abspath(own["output"])


class Learning(Run):
    def __init__(self, context: Any, operation: str, values: dict[str, Any], own: dict[str, Any]) -> None:
        output, job = output_path(own), scanmend.Job(operation, **values)
        targets, warnings = read_targets(chosen_objects(context), operation, "OBJECT", values)
        self.add(context, job, targets, own)
        atlas = bpy.path.abspath(own.get("atlas", "")) or None
        super().__init__([(targets[0], lambda: job.start_learn(output, atlas))], warnings)

    def add(self, context: Any, job: scanmend.Job, targets: list[Target], own: dict[str, Any]) -> None:
        for target in targets:
            target.load(job).add_scan()

    def about(self, target: Target, line: str) -> str:
        return line


class Teaching(Learning):
    """Scans and their model are aligned as the scene shows them."""

    def add(self, context: Any, job: scanmend.Job, targets: list[Target], own: dict[str, Any]) -> None:
        model, scans = (targets[0], targets[1:]) if own["sample"] == "model" else (None, targets)
        if model and not (scans and context.object and model.identity[0] == context.object.session_uid):
            raise Refusal("Select the scans, and then their clean model, so that it is the active object")
        self.names = [scan.name for scan in scans]
        for scan in scans:
            job.set_mesh(scan.in_the_world(), scan.polygons).add_scan()
            if model:
                job.set_mesh(model.in_the_world(), model.polygons).add_model()

    def about(self, target: Target, line: str) -> str:
        """The library knows the scans by their numbers."""
        for number, name in enumerate(self.names, 1):
            if line.startswith(prefix := f"scan {number}:"):
                return f"{name}:{line.removeprefix(prefix)}"
        return line
