"""One use of an operator: read every mesh, run the jobs in turn, then write all results or none."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import scanmend

from . import edit_mesh, heat_map, modifier
from .modes import chosen_objects, object_mode
from .target import Refusal, Target, read_targets
from .writing import Moves, write_result

# For each mesh of the last run, so that the redo panel and the modifier need not analyse it again.
analyses: dict[int, scanmend.KeptAnalysis] = {}


class Run:
    """Jobs that run in turn. Only `__init__` and `finish` touch Blender's data."""

    def __init__(self, steps: Sequence[tuple[Target, Callable[[], scanmend.Job]]], warnings: list[str]) -> None:
        """Each step starts a job for its target."""
        self.steps, self.warnings = steps, warnings
        self.work: list[tuple[Target, scanmend.Job]] = []
        self.job = steps[0][1]()

    @property
    def progress(self) -> float:
        sizes, ended = [len(target.positions) for target, _ in self.steps], len(self.work)
        return (sum(sizes[:ended]) + sizes[ended] * self.job.progress) / sum(sizes)

    def poll(self) -> bool:
        """Starts the next job if one has ended. Returns whether all have, and raises if one failed."""
        if self.job.done and len(self.work) < len(self.steps):
            self.advance()
        return len(self.work) == len(self.steps)

    def cancel(self) -> None:
        self.job.cancel()

    def advance(self) -> None:
        target = self.steps[len(self.work)][0]
        try:
            self.job.wait()
        except scanmend.Error as fault:
            raise Refusal(self.about(target, str(fault))) from fault
        self.take(target, self.job)
        if len(self.work) < len(self.steps):
            self.job = self.steps[len(self.work)][1]()

    def take(self, target: Target, job: scanmend.Job) -> None:
        self.work.append((target, job))

    def about(self, target: Target, line: str) -> str:
        return f"{target.name}: {line}"

    def summary(self, target: Target, report: scanmend.Report) -> str:
        return report.summary

    def finish(self, context: Any) -> list[str]:
        """Waits for the jobs and writes their results. Returns a line on each target's last."""
        while len(self.work) < len(self.steps):
            self.advance()
        self.write(context, self.work)
        reports = {target: job.wait() for target, job in self.work}
        self.warnings += [self.about(target, note) for target, report in reports.items() for note in report.notes]
        return [self.about(target, self.summary(target, report)) for target, report in reports.items()]

    def write(self, context: Any, work: list[tuple[Target, scanmend.Job]]) -> None:
        """Does nothing, unless a kind of run has a result for the scene."""


def keep_analyses_of(targets: list[Target]) -> None:
    kept = {each.identity[1]: analyses.get(each.identity[1]) or scanmend.KeptAnalysis() for each in targets}
    analyses.clear()
    analyses.update(kept)


def start_denoising(target: Target, values: dict[str, Any], weights: Any) -> scanmend.Job:
    kept, own = analyses[target.identity[1]], {**target.own_values(values), "point_normals": target.normals}
    return kept.start(target.true_shape, target.polygons, weights=weights, area=weights, **own)


class Mending(Run):
    """An operation that changes the meshes themselves. `own` has the settings that are not the library's."""

    def __init__(self, context: Any, operation: str, values: dict[str, Any], own: dict[str, Any]) -> None:
        def start(target: Target) -> scanmend.Job:
            if operation == "denoise":
                return start_denoising(target, values, target.weights)
            return target.load(scanmend.Job(operation, **target.own_values(values))).start()

        self.settings = {**values, **own}
        targets, warnings = read_targets(chosen_objects(context), operation, context.mode, self.settings)
        keep_analyses_of(targets if operation == "denoise" else [])
        super().__init__([(target, partial(start, target)) for target in targets], warnings)

    def write(self, context: Any, work: list[tuple[Target, scanmend.Job]]) -> None:
        only_moves = work[0][0].only_moves and not self.settings["store_displacement"]
        if only_moves and all(edit_mesh.suffices(target.find()) for target, _ in work):
            for moves in [edit_mesh.EditedMoves(*each) for each in work]:
                moves.write()
            return
        with nullcontext() if only_moves and context.mode == "PAINT_WEIGHT" else object_mode(context):
            sources = [target.find_unchanged() for target, _ in work]
            made = [write_result(context, source, *each, self.settings) for source, each in zip(sources, work)]
            if shown := [thing for thing in made if heat_map.is_shown(thing.data)]:
                heat_map.paint(shown)
        for source, thing in zip(sources, made):
            if thing != source and context.mode == "OBJECT":
                context.view_layer.update()
                source.select_set(False)
                thing.select_set(True)
                context.view_layer.objects.active = thing


class LiveDenoising(Run):
    """Finds the moves of whole meshes, for the modifier. `recorded` has the operator's properties that are set."""

    def __init__(
        self, things: list[Any], mode: str, values: dict[str, Any], own: dict[str, Any], recorded: dict[str, Any] | None
    ) -> None:
        """Without `recorded` it updates modifiers, and leaves their inputs alone."""
        if values["remove_outliers"] or values["normals"]:
            raise Refusal("A modifier only moves points: switch off Remove outliers and Normals, or denoise without it")
        self.strength, self.top, self.recorded = values["strength"], max(values["strength"], 1.0), recorded
        targets, warnings = read_targets(things, "denoise", mode, {**values, **own})
        keep_analyses_of(targets)
        settings = [{**values, "strength": strength} for strength in sorted({1.0, self.top})]
        steps = [(target, partial(start_denoising, target, each, None)) for target in targets for each in settings]
        self.offsets: dict[Target, list[Any]] = {target: [] for target in targets}
        super().__init__(steps, warnings)

    def take(self, target: Target, job: scanmend.Job) -> None:
        """The next strength runs in the same job."""
        self.offsets[target].append(Moves(target, job).local)
        super().take(target, job)

    def write(self, context: Any, work: list[tuple[Target, scanmend.Job]]) -> None:
        with object_mode(context):
            for target, thing in {target: target.find_unchanged() for target in self.offsets}.items():
                modifiers = modifier.store(thing.data, self.offsets[target], self.top)
                heat_map.last_moves.pop(target.identity[1], None)
                if self.recorded is not None:
                    weights, mask = target.weights, target.group
                    if weights is not None and (weights != 1).any():
                        mask = modifier.new_mask(thing, weights)
                    for each in modifiers:
                        modifier.configure(each, self.strength, mask, self.recorded)
