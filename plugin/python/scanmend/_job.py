"""One run of an operation, on a thread of its own so that the caller stays responsive."""

from __future__ import annotations

import ctypes
import os
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Real
from typing import Any, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import BY_STATUS, ArgumentError, Error
from ._faces import Faces, as_polygons
from ._library import ELEMENT_TYPES, library, read_text

FilePath = Union[str, "os.PathLike[str]"]
Progress = Callable[[float], object]

POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Report:
    """What a run found and did, and any notes on its output file."""

    summary: str
    notes: tuple[str, ...]


def encoded(text: FilePath) -> bytes:
    raw = os.fsencode(text)
    if b"\0" in raw:
        raise ArgumentError(f"{text!r} holds a zero byte")
    return raw


class Job:
    """Set the mesh, `start`, then `wait`, or poll `done` and `progress`. The functions of this package wrap it."""

    def __init__(
        self, operation: str | None, *, threads: int | None = None, **parameters: float | FilePath | None
    ) -> None:
        """A job for `start_batch` has no operation."""
        self._handle = ctypes.c_void_p(library().scanmend_job_new_batch() if operation is None else None)
        self._thread: threading.Thread | None = None
        self._ended = threading.Event()
        self._status = 0
        self._precision: type[np.floating[Any]] = np.float64
        status = 0 if operation is None else library().scanmend_job_new(encoded(operation), ctypes.byref(self._handle))
        # Not at exit, when a thread may still be running the job.
        weakref.finalize(self, library().scanmend_job_free, self._handle).atexit = False
        self._check(status)
        if threads is not None:
            if not (isinstance(threads, Integral) and 1 <= threads < 2**32):
                raise ArgumentError(f"threads must be a positive integer, not {threads!r}")
            self._call("set_threads", int(threads))
        for name, value in parameters.items():
            if isinstance(value, Real):
                self._call("set_number", encoded(name), float(value))
            elif isinstance(value, (str, os.PathLike)):
                self._call("set_file", encoded(name), encoded(value))
            elif value is not None:
                raise ArgumentError(f"{name} must be a number or a path, not {value!r}")

    def set_mesh(self, vertices: ArrayLike, faces: Faces, weights: ArrayLike | None = None) -> Job:
        """Copies the arrays. A vertex makes the share of its move that its weight gives; 0 pins it."""
        vertices, polygons = np.asarray(vertices), as_polygons(faces)
        if vertices.ndim != 2 or vertices.shape[1] != 3:
            raise ArgumentError(f"vertices must have the shape (n, 3), not {vertices.shape}")
        self._precision = np.float32 if vertices.dtype == np.float32 else np.float64
        self._set_array("positions", vertices, "fiu", self._precision)
        for name, values in ("corners", polygons.corners), ("face_sizes", polygons.sizes):
            self._set_array(name, np.ravel(values), "iu", np.int32 if values.dtype == np.int32 else np.int64)
        if weights is not None:
            self._set_array("weights", np.ravel(weights), "fiub", np.float32)
        return self

    def start(self) -> Job:
        """Begins to run on the mesh."""
        return self._start(library().scanmend_job_run)

    def start_file(self, source: FilePath, target: FilePath) -> Job:
        """Begins to run from one file to another."""
        return self._start(library().scanmend_job_run_file, encoded(source), encoded(target))

    def start_batch(self, source: FilePath, target: FilePath, request: str) -> Job:
        """Begins what the C interface's JSON request asks for. `scanmend.batch` is the easy way."""
        return self._start(library().scanmend_job_run_batch, encoded(source), encoded(target), request.encode())

    @property
    def done(self) -> bool:
        """Whether the run has ended, well or not."""
        return self._ended.is_set()

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        return float(library().scanmend_job_progress(self._handle))

    def cancel(self) -> None:
        """Stops the run, and returns once it has."""
        library().scanmend_job_cancel(self._handle)
        if self._thread and self._thread.is_alive():
            self._ended.wait()

    def wait(self, progress: Progress | None = None) -> Report:
        """Waits for the end, and raises what went wrong.

        `progress` is called on this thread. An exception from it, or Ctrl-C, cancels the run and is raised again.
        """
        if self._thread is None:
            raise ArgumentError("the job was not started")
        try:
            while not self.done:
                if progress:
                    progress(self.progress)
                self._ended.wait(POLL_SECONDS)
        except BaseException:
            self.cancel()
            raise
        self._check(self._status)
        if progress:
            progress(1.0)
        summary, *notes = self._message().split("\n")
        return Report(summary, tuple(notes))

    def output(self, name: str = "positions") -> NDArray[Any]:
        """One of "positions", "triangles", "source_vertices" and "source_faces".

        Positions are float32 if the vertices were, and else float64.
        """
        rows = ctypes.c_size_t()
        self._call("output_rows", encoded(name), ctypes.byref(rows))
        shape = (rows.value, 3) if name in ("positions", "triangles") else (rows.value,)
        array = np.empty(shape, self._precision if name == "positions" else np.int32)
        self._pass_array("read_output", name, array)
        return array

    def figure(self, name: str) -> float:
        """A figure of the run, such as "noise" or "mean_move"."""
        value = ctypes.c_double()
        self._call("figure", encoded(name), ctypes.byref(value))
        return value.value

    def _start(self, function: Callable[..., int], *arguments: bytes) -> Job:
        def run() -> None:
            self._status = function(self._handle, *arguments)
            self._ended.set()

        if self._thread is not None:
            raise ArgumentError("a job runs once; make another")
        self._thread = threading.Thread(target=run, name="scanmend")
        self._thread.start()
        return self

    def _set_array(self, name: str, values: NDArray[Any], kinds: str, element: type[np.generic]) -> None:
        if values.size and values.dtype.kind not in kinds:
            raise ArgumentError(f"{name} cannot be of type {values.dtype}")
        self._pass_array("set_array", name, np.ascontiguousarray(values, element))

    def _pass_array(self, function: str, name: str, array: NDArray[Any]) -> None:
        self._call(function, encoded(name), array.ctypes.data, ELEMENT_TYPES[array.dtype.name], len(array), 0)

    def _call(self, function: str, *arguments: object) -> None:
        self._check(getattr(library(), f"scanmend_job_{function}")(self._handle, *arguments))

    def _check(self, status: int) -> None:
        if status:
            raise BY_STATUS.get(status, Error)(self._message())

    def _message(self) -> str:
        return read_text(partial(library().scanmend_job_message, self._handle))
