"""Denoising in two steps, so that a new strength or mask costs little."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike, NDArray

from ._errors import ArgumentError
from ._faces import Faces
from ._job import Job, Progress, Report
from ._settings import Setting


class Displacement:
    """The noise that was found in a mesh or a cloud. `analyse` gives one.

    For a host that must not wait, make it from `Job("denoise").set_mesh(...).start_analysis()` once that is `done`,
    and poll `job.start_again(strength, weights)` in place of `apply`.
    """

    def __init__(self, job: Job, progress: Progress | None = None) -> None:
        job.wait(progress)
        #: Has the outputs and figures of the last `apply`.
        self.job = job
        self.report: Report | None = None

    @property
    def noise(self) -> NDArray[Any]:
        """The noise's local RMS size at each vertex."""
        return self.job.output("noise")

    def apply(
        self, strength: float = 1.0, weights: ArrayLike | None = None, *, progress: Progress | None = None
    ) -> NDArray[Any]:
        """The vertices that `denoise` gives with these. The first strength above 1, and each above 2, runs passes."""
        self.report = self.job.start_again(strength, weights).wait(progress)
        return self.job.output()


def analyse(
    vertices: ArrayLike,
    faces: Faces | None = None,
    *,
    weights: ArrayLike | None = None,
    point_normals: ArrayLike | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **parameters: Setting,
) -> Displacement:
    """Finds the noise of a mesh or a point cloud. It takes the parameters of `denoise`, but for the strength.

    With weights only their area is analysed, and more of it once other weights reach farther.
    """
    if "strength" in parameters:
        raise ArgumentError("the strength is given to apply, not to analyse")
    job = Job("denoise", threads=threads, **parameters).set_mesh(vertices, faces, weights).set_normals(point_normals)
    return Displacement(job.start_analysis(), progress)
