"""One use of an operator: read every mesh, run the jobs in turn, then write all results or none."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

import scanmend

from .target import OBJECT_TYPES, Refusal, Target, reason_to_skip
from .writing import write_result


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
        if each.type in OBJECT_TYPES:
            by_mesh.setdefault(each.data.session_uid, each)
    return list(by_mesh.values())


def read_targets(context: Any, operation: str, settings: dict[str, Any]) -> tuple[list[Target], list[str]]:
    """Also gives a line on each object that was skipped."""
    editing = context.mode == "EDIT_MESH" and operation != "learn"
    objects, targets, skipped = chosen_objects(context), [], []
    with object_mode(context):
        context.view_layer.update()  # or a script's last change of scale is not yet in the matrices
        for each in objects:
            if reason := reason_to_skip(each, operation, editing, settings):
                skipped.append(f"{each.name} {reason}")
            else:
                targets.append(Target(each, operation, editing, settings))
    if not targets:
        raise Refusal("; ".join(skipped))
    return targets, skipped


class Run:
    """Only `__init__` and `finish` touch Blender's data. `own` has the settings that are not the library's."""

    def __init__(self, context: Any, operation: str, values: dict[str, Any], own: dict[str, Any]) -> None:
        self.settings = {**values, **own}
        targets, self.warnings = read_targets(context, operation, self.settings)
        self.work = [(target, target.load(scanmend.Job(operation, **target.own_values(values)))) for target in targets]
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

    def finish(self, context: Any) -> list[str]:
        """Waits for the jobs and writes their results. Returns a line on each."""
        lines = []
        for target, job in self.work:
            try:
                report = job.wait()
            except scanmend.Error as fault:
                self.cancel()
                raise Refusal(f"{target.name}: {fault}") from fault
            lines.append(f"{target.name}: {report.summary}")
            self.warnings += [f"{target.name}: {note}" for note in report.notes]
            self.poll()
        with object_mode(context):
            sources = [target.find_unchanged() for target, _ in self.work]
            made = [write_result(context, source, *each, self.settings) for source, each in zip(sources, self.work)]
        for source, thing in zip(sources, made):
            if thing != source and context.mode == "OBJECT":
                context.view_layer.update()
                source.select_set(False)
                thing.select_set(True)
                context.view_layer.objects.active = thing
        return lines


class Learning:
    """Stands in for a `Run`. It learns one dictionary from all the meshes, and changes none."""

    def __init__(self, context: Any, operation: str, values: dict[str, Any], own: dict[str, Any]) -> None:
        dictionary, atlas = (bpy.path.abspath(own[name]) or None for name in ("output", "atlas"))
        if not dictionary:
            raise Refusal("Choose the Output file first, in the sidebar's Scanmend tab")
        targets, self.warnings = read_targets(context, operation, values)
        self.job = scanmend.Job(operation, **values)
        for target in targets:
            target.load(self.job).add_scan()
        self.job.start_learn(dictionary, atlas)

    @property
    def progress(self) -> float:
        return self.job.progress

    def poll(self) -> bool:
        return self.job.done

    def cancel(self) -> None:
        self.job.cancel()

    def finish(self, context: Any) -> list[str]:
        try:
            return [self.job.wait().summary]
        except scanmend.Error as fault:
            raise Refusal(str(fault)) from fault
