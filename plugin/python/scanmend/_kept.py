"""An analysis that a host keeps from one run to the next."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._faces import Faces, as_polygons
from ._job import Job, checked, described
from ._library import library
from ._settings import Setting, file_parameters, plain_settings


class AnalysingJob(Job):
    """Its first run analyses and then applies."""

    was_cancelled = False

    def start_first(self, weights: ArrayLike | None) -> Job:
        given = None if weights is None else checked("weights", np.ravel(weights), "fiub", np.float32)

        def run(handle: Any) -> int:
            calls = library()
            status = calls.scanmend_job_analyse(handle)
            if given is not None:
                status = status or calls.scanmend_job_set_array(handle, *described("weights", given), 0)
            return int(status or calls.scanmend_job_run(handle))

        return self._start(run)

    def cancel(self) -> None:
        # A cancel that comes too late for this run would stop the next.
        self.was_cancelled = True
        super().cancel()

    @property
    def can_run_again(self) -> bool:
        return self.done and not (self._status or self.was_cancelled)


def have_same_bits(a: NDArray[Any], b: NDArray[Any]) -> bool:
    bits = f"u{a.itemsize}"
    return (a.dtype, a.shape) == (b.dtype, b.shape) and np.array_equal(a.view(bits), b.view(bits))


def last_change(path: Any) -> tuple[int, int] | None:
    return (os.stat(path).st_mtime_ns, os.stat(path).st_size) if os.path.isfile(path) else None


class KeptAnalysis:
    """Denoises, and analyses only if more than the strength or the weights differs from the last time."""

    def __init__(self) -> None:
        #: The last run's, with the output "noise" too. The next run may replace its outputs.
        self.job: AnalysingJob | None = None
        self._arrays: list[NDArray[Any]] = []
        self._settings: object = None

    def start(
        self,
        vertices: ArrayLike,
        faces: Faces | None = None,
        *,
        strength: float,
        weights: ArrayLike | None = None,
        area: ArrayLike | None = None,
        point_normals: ArrayLike | None = None,
        threads: int | None = None,
        **parameters: Setting,
    ) -> Job:
        """Takes what `denoise` does. Only where `area` is above 0 is analysed, and the weights must be 0 elsewhere."""
        polygons, plain = as_polygons(faces), plain_settings("denoise", parameters)
        inside = None if area is None else np.asarray(area) > 0
        given = vertices, polygons.corners, polygons.sizes, inside, point_normals
        arrays = [np.ascontiguousarray(() if each is None else each) for each in given]
        settings = (
            threads,
            plain,
            {name: last_change(plain[name]) for name in file_parameters("denoise") & plain.keys()},
        )
        is_same = settings == self._settings and all(map(have_same_bits, arrays, self._arrays))
        weights = inside if weights is None else weights
        if is_same and self.job and self.job.can_run_again:
            return self.job.start_again(strength, weights)
        self.job, self._arrays = None, []  # so that two analyses are never held at once
        job = AnalysingJob("denoise", threads=threads, strength=strength, **parameters)
        job.set_mesh(vertices, polygons, inside).set_normals(point_normals)
        job.start_first(weights)
        self.job, self._arrays, self._settings = job, [each.copy() for each in arrays], settings
        return job
