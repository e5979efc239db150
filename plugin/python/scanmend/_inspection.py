"""What a scan holds and what is wrong with it, and how far apart two are."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, Union

from numpy.typing import ArrayLike, NDArray

from ._faces import Faces
from ._job import FAULTS, Job, Progress
from ._settings import FilePath

# A file, a pair of vertices and faces, or the points of a cloud.
Shape = Union[FilePath, tuple[ArrayLike, Faces], NDArray[Any]]


@dataclass(frozen=True)
class Fault:
    """Where one kind of fault lies, in the input's numbering. `edges` has the shape (n, 2)."""

    vertices: NDArray[Any]
    edges: NDArray[Any]
    faces: NDArray[Any]


@dataclass(frozen=True)
class Info:
    """`figures` are those of `info --json`. `faults` is empty unless the scan is a mesh."""

    summary: str
    notes: tuple[str, ...]
    figures: dict[str, Any]
    faults: dict[str, Fault]

    @classmethod
    def of(cls, job: Job, progress: Progress | None = None) -> Info:
        """Waits for an "info" job that has been started."""
        report, figures = job.wait(progress), job.figures()
        faults = {
            name: Fault(*(job.output(f"{name}.{part}") for part in ("vertices", "edges", "faces")))
            for name in (FAULTS if figures["kind"] == "mesh" else ())
        }
        return cls(report.summary, report.notes, figures, faults)


@dataclass(frozen=True)
class Comparison:
    """`figures` are those of `compare --json`. `distances` has one for each vertex of A, and none for depth images."""

    summary: str
    notes: tuple[str, ...]
    figures: dict[str, Any]
    distances: NDArray[Any]

    @classmethod
    def of(cls, job: Job, progress: Progress | None = None) -> Comparison:
        """Waits for a "compare" job that has been started."""
        report = job.wait(progress)
        return cls(report.summary, report.notes, job.figures(), job.output("distances"))


def with_shape(job: Job, shape: Shape) -> Job:
    if isinstance(shape, (str, os.PathLike)):
        return job.add_scan(shape)
    return (job.set_mesh(*shape) if isinstance(shape, tuple) and len(shape) == 2 else job.set_mesh(shape)).add_scan()


def info(
    scan: Shape,
    faces: Faces | None = None,
    *,
    no_noise: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Info:
    """Says what a scan holds, what is wrong with it and how noisy it is.

    Args:
        scan: A file, vertices of shape (n, 3), or a pair of vertices and faces.
        faces: For vertices; without faces they are a point cloud.
        no_noise: Do not estimate the noise, which takes as long as removing it.
        threads: How many to use; by default one for each core.
        progress: Gets the share that is done, from 0 to 1. Raising cancels.
    """
    job, given = Job("info", threads=threads, no_noise=no_noise), scan if faces is None else (scan, faces)
    return Info.of(with_shape(job, given).start(), progress)  # type: ignore[arg-type]


def info_depth(
    depth: ArrayLike, *, no_noise: bool = False, threads: int | None = None, progress: Progress | None = None
) -> Info:
    """The same for a depth image of shape (rows, columns)."""
    return Info.of(Job("info", threads=threads, no_noise=no_noise).set_depth(depth).start(), progress)


def compare(
    a: Shape, b: Shape, *, heatmap: FilePath | None = None, threads: int | None = None, progress: Progress | None = None
) -> Comparison:
    """Measures how far apart two scans are.

    Args:
        a: A file, a pair of vertices and faces, or the points of a cloud.
        b: Another, in the same place and units.
        heatmap: A PLY file to write the file `a` to, coloured by its distance to `b`.
        threads: How many to use; by default one for each core.
        progress: Gets the share that is done, from 0 to 1. Raising cancels.
    """
    job = Job("compare", threads=threads, heatmap=heatmap)
    return Comparison.of(with_shape(with_shape(job, a), b).start(), progress)


def compare_depth(
    a: ArrayLike, b: ArrayLike, *, threads: int | None = None, progress: Progress | None = None
) -> Comparison:
    """The same for two depth images of one size, pixel by pixel."""
    return Comparison.of(Job("compare", threads=threads).set_depth(a).add_scan().set_depth(b).start(), progress)
