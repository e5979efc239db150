"""Whole folders, on this machine or on a Dask cluster."""

from __future__ import annotations

import json
import os
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from . import _workers
from ._errors import ArgumentError
from ._job import Job, Progress
from ._settings import FilePath, Setting, plain_settings


@dataclass(frozen=True)
class BatchResult:
    """`failures` has each failed file's message, by its name.

    `passed_over` counts the files and folders that the report names as not taken, of which `other_files` are not scans.
    """

    done: int
    skipped: int
    unfinished: int
    failures: dict[str, str]
    other_files: int
    passed_over: int = 0


@dataclass(frozen=True)
class Request:
    """A batch as it travels to a worker, whose working folder may differ."""

    source: str
    target: str
    body: dict[str, Any]

    def start(self, action: object, threads: int | None) -> Job:
        request = json.dumps({**self.body, "action": action})
        return Job(None, threads=threads).start_batch(self.source, self.target, request)

    def ask(self, action: object, threads: int | None = None, progress: Progress | None = None) -> Any:
        return json.loads(self.start(action, threads).wait(progress).summary)

    def work(self, run: str, item: object, threads: int | None) -> Any:
        """One task of the cluster's `run`."""
        with _workers.running(run, lambda: self.start({"work": item}, threads)) as job:
            return json.loads(job.wait().summary)


def run_on_cluster(request: Request, client: Any, threads: int | None, progress: Progress | None) -> Any:
    from distributed import KilledWorker, as_completed

    plan, lost, run = request.ask("plan"), [], uuid.uuid4().hex
    pinned = replace(request, body={**request.body, "fingerprint": plan["fingerprint"]})
    tasks, count = {}, 0
    try:
        for each in plan["to_do"]:
            # A worker's threads take small files side by side.
            task = client.submit(pinned.work, run, each["item"], threads or (None if each["large"] else 1), pure=False)
            tasks[task] = each
        for count, task in enumerate(as_completed(tasks, loop=client.loop), 1):  # type: ignore[no-untyped-call]
            try:
                error = task.result()["error"]
            except KilledWorker:
                error = "every worker that tried it died, perhaps for want of memory"
            if error:
                lost.append((tasks[task]["item"], error))
            task.release()  # or losing its worker would have Dask do it again
            if progress:
                progress(count / len(tasks))
    finally:
        client.cancel(list(tasks))
        if count < len(plan["to_do"]):
            # A worker that cannot be reached has died, and writes nothing.
            client.run(_workers.stop, run, on_error="ignore")
        tally = request.ask({"report": {"skipped": plan["skipped"], "lost": lost}})
    return tally


def batch(
    operation: str | None,
    source: FilePath,
    target: FilePath,
    *,
    recipe: FilePath | None = None,
    include: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    format: str | None = None,
    memory: float | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
    **parameters: Setting,
) -> BatchResult:
    """Runs an operation on every scan under `source`, as `scanmend batch` does. A bad file is recorded, not raised.

    Args:
        operation: Its name, with its parameters as keywords; or None, with `recipe`.
        source: The folder of scans.
        target: Where to mirror it, with the report. Results that are up to date there are skipped.
        recipe: A TOML file of steps.
        include: Take only the files or folders that match one of these patterns.
        exclude: Leave out those that match one of these.
        format: An extension, such as "ply"; by default each input's own.
        memory: The budget in gigabytes; on a cluster, for each file.
        overwrite: Whether to replace files under `target` even if they were edited, or come from elsewhere.
        threads: How many to use; on a cluster, for each file.
        client: A `dask.distributed.Client` whose workers have scanmend, and see both folders under the same paths.
        progress: Gets the share that is done, from 0 to 1. It may raise an exception to cancel.
    """
    if operation is None and parameters:
        raise ArgumentError(f"{', '.join(parameters)}: a recipe takes its parameters from its file")
    lists = {
        name: [each] if isinstance(each, str) else list(each)
        for name, each in (("include", include), ("exclude", exclude))
    }
    body = {
        "step": None if operation is None else {"operation": operation, **plain_settings(operation, parameters)},
        "recipe": None if recipe is None else os.path.abspath(recipe),
        "options": {**lists, "format": format, "memory": memory, "overwrite": overwrite},
    }
    request = Request(os.path.abspath(source), os.path.abspath(target), body)
    tally = (
        request.ask("run", threads, progress) if client is None else run_on_cluster(request, client, threads, progress)
    )
    return BatchResult(**{**tally, "failures": {failure["file"]: failure["error"] for failure in tally["failures"]}})
