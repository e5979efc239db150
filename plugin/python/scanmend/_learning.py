"""Dictionaries from the user's scans."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import ArgumentError
from ._faces import Faces
from ._job import Job, Progress, Report
from ._settings import FilePath

Scan = Union[FilePath, tuple[ArrayLike, Faces], NDArray[Any]]


def is_path(scan: object) -> bool:
    return isinstance(scan, (str, os.PathLike))


def is_mesh(scan: object) -> bool:
    return isinstance(scan, tuple) and len(scan) == 2 and not isinstance(scan[0], tuple) and not any(map(is_path, scan))


def add_each(job: Job, scans: Scan | Sequence[Scan], add: Callable[[FilePath | None], Job]) -> None:
    several: Any = [scans] if is_path(scans) or is_mesh(scans) or isinstance(scans, np.ndarray) else scans
    for scan in several:
        if is_mesh(scan):
            job.set_mesh(*scan)
        elif isinstance(scan, np.ndarray):
            job.set_depth(scan)
        elif not is_path(scan):
            raise ArgumentError("a scan must be a path, a tuple of vertices and faces, or a depth image in an array")
        add(scan if is_path(scan) else None)


def learned(
    job: Job, scans: Scan | Sequence[Scan], target: FilePath, atlas: FilePath | None, progress: Progress | None
) -> Report:
    add_each(job, scans, job.add_scan)
    return job.start_learn(target, atlas).wait(progress)


def taught(
    job: Job,
    scans: Scan | Sequence[Scan],
    target: FilePath,
    models: Scan | Sequence[Scan] | None,
    progress: Progress | None,
) -> Report:
    add_each(job, [] if models is None else models, job.add_model)
    return learned(job, scans, target, None, progress)


def atlas(target: FilePath, dictionary: FilePath | None = None) -> None:
    """Draws the atoms of a dictionary, by default the built-in one for meshes, into the PNG file `target`."""
    Job("learn").start_learn(dictionary, target).wait()
