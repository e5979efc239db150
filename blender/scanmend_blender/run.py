"""One use of an operator: read every mesh, run the jobs in turn, then write all results or none."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

import scanmend

from .target import Refusal, Target, reason_to_skip


@contextmanager
def object_mode(context: Any) -> Iterator[None]:
    """In Edit Mode a mesh's arrays are stale, and writes to them are lost."""
    if context.mode != "EDIT_MESH":
        yield
        return
    edited, selected = set(context.objects_in_mode), set(context.selected_objects)
    bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
    finally:
        # Edit Mode takes in the selected objects, which need not be those that it had.
        for each in edited ^ selected:
            each.select_set(each in edited)
        bpy.ops.object.mode_set(mode="EDIT")
        for each in edited ^ selected:
            each.select_set(each in selected)


def chosen_objects(context: Any) -> list[Any]:
    """One object for each mesh. Of those that share one, the active object speaks for it."""
    objects = context.objects_in_mode if context.mode == "EDIT_MESH" else context.selected_objects
    by_mesh: dict[int, Any] = {}
    for each in sorted(objects, key=lambda each: each != context.active_object):
        if each.type == "MESH":
            by_mesh.setdefault(each.data.session_uid, each)
    return list(by_mesh.values())


class Run:
    """Only `__init__` and `finish` touch Blender's data."""

    def __init__(self, context: Any, operation: str, values: dict[str, Any], vertex_group: str) -> None:
        editing, objects = context.mode == "EDIT_MESH", chosen_objects(context)
        self.skipped: list[str] = []
        self.work: list[tuple[Target, scanmend.Job]] = []
        with object_mode(context):
            context.view_layer.update()  # or a script's last change of scale is not yet in the matrices
            for each in objects:
                if reason := reason_to_skip(each, editing, vertex_group):
                    self.skipped.append(f"{each.name} {reason}")
                    continue
                target = Target(each, editing, vertex_group)
                job = scanmend.Job(operation, **values).set_mesh(target.true_shape, target.polygons, target.weights)
                self.work.append((target, job))
        if not self.work:
            raise Refusal("; ".join(self.skipped))
        self.current = 0
        self.work[0][1].start()

    @property
    def progress(self) -> float:
        done = sum(len(target.positions) * job.progress for target, job in self.work)
        return done / sum(len(target.positions) for target, _ in self.work)

    def poll(self) -> bool:
        """Starts the next job if one has ended. Returns whether all have."""
        if not self.work[self.current][1].done:
            return False
        if self.current + 1 == len(self.work):
            return True
        self.current += 1
        self.work[self.current][1].start()
        return False

    def cancel(self) -> None:
        self.work[self.current][1].cancel()

    def finish(self, context: Any, store_displacement: bool) -> list[str]:
        """Waits for the jobs and writes their results. Returns a line on each."""
        lines = []
        for target, job in self.work:
            try:
                lines.append(f"{target.name}: {job.wait().summary}")
            except scanmend.Error as fault:
                self.cancel()
                raise Refusal(f"{target.name}: {fault}") from fault
            self.poll()
        with object_mode(context):
            meshes = [target.find_unchanged() for target, _ in self.work]
            for mesh, (target, job) in zip(meshes, self.work):
                target.write(mesh, job.output(), store_displacement)
        return lines
