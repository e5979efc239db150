"""An operation on arrays, and all that it gives."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._faces import Faces, Polygons, in_form_of
from ._job import Job, Progress, Report
from ._settings import Numbers, Setting


class Result(tuple[NDArray[Any], Any]):
    """The pair of vertices and faces, which also knows how they stand to the input's.

    The faces have the form that they were given in, but an array whose faces now differ in size becomes a list of
    lists. In the maps, -1 stands for no source.
    """

    job: Job
    report: Report

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the pair can leave the process."""
        return tuple, (tuple(self),)

    @property
    def vertices(self) -> NDArray[Any]:
        return self[0]

    @property
    def faces(self) -> Any:
        return self[1]

    @property
    def triangles(self) -> NDArray[Any]:
        """The faces, cut up."""
        return self.job.output("triangles")

    @property
    def normals(self) -> NDArray[Any]:
        """Empty unless they were asked for."""
        return self.job.output("normals")

    @property
    def grid(self) -> NDArray[Any]:
        """A range scan's, and else empty."""
        return self.job.output("grid")

    @property
    def new_faces(self) -> NDArray[Any]:
        """The indices of the faces that the input did not have."""
        return self.job.output("new_faces")

    @property
    def added_faces(self) -> NDArray[Any]:
        """Those of them that lie where the input had no surface."""
        return self.job.output("added_faces")

    @property
    def source_vertices(self) -> NDArray[Any]:
        """For each vertex, the input vertex that it is, or is nearest to."""
        return self.job.output("source_vertices")

    @property
    def source_faces(self) -> NDArray[Any]:
        """For each face, the input face that it is, lies in or continues."""
        return self.job.output("source_faces")

    def carry_vertices(self, values: ArrayLike) -> NDArray[Any]:
        """Blends values that have a row for each input vertex, such as colours, into rows for the result's."""
        return self.job.carry("vertices", values)

    def carry_corners(self, values: ArrayLike) -> NDArray[Any]:
        """The same with a row for each corner of each face, such as UVs. Seams stay seams."""
        return self.job.carry("corners", values)


def result_of(job: Job, faces: Faces | None, progress: Progress | None) -> Result:
    report = job.start().wait(progress)
    result = Result((job.output(), in_form_of(faces, Polygons(job.output("corners"), job.output("face_sizes")))))
    result.job, result.report = job, report
    return result


def run(
    operation: str,
    vertices: ArrayLike,
    faces: Faces | None = None,
    /,
    *,
    weights: ArrayLike | None = None,
    grid: ArrayLike | None = None,
    seams: ArrayLike | None = None,
    point_normals: ArrayLike | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **parameters: Setting,
) -> Result:
    """Runs an operation by its name. It is the way to the maps and the report of `denoise`."""
    job = Job(operation, threads=threads, **parameters).set_mesh(vertices, faces, weights, grid).set_seams(seams)
    return result_of(job.set_normals(point_normals), faces, progress)


def run_aloud(job: Job, progress: Progress | None, stacklevel: int = 3) -> None:
    """For a function that returns no report, whose notes would go unseen."""
    for note in job.start().wait(progress).notes:
        warnings.warn(note, stacklevel=stacklevel)


def mended_depth(job: Job, depth: ArrayLike, progress: Progress | None) -> NDArray[Any]:
    run_aloud(job.set_depth(depth), progress, stacklevel=4)
    mended = job.output("depth")
    return mended if np.isnan(depth).any() else np.nan_to_num(mended, copy=False)


def depth_to_mesh(depth: ArrayLike, intrinsics: Numbers, depth_unit: float = 1.0) -> tuple[NDArray[Any], NDArray[Any]]:
    """The vertices and triangles of a depth image, broken at its jumps.

    Args:
        depth: Of shape (rows, columns). Zero, NaN and infinity are holes.
        intrinsics: The camera's FX, FY, CX and CY, in this image's pixels.
        depth_unit: The length of one unit of depth in the mesh; 0.001 turns millimetres into metres.
    """
    job = Job("convert", intrinsics=intrinsics, depth_unit=depth_unit).set_depth(depth)
    job.start().wait()
    return job.output("positions"), job.output("triangles")
