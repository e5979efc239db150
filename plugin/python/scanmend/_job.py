"""One run of an operation, on a thread of its own so that the caller stays responsive."""

from __future__ import annotations

import ctypes
import json
import math
import os
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import BY_STATUS, ArgumentError, Error
from ._faces import Faces, as_polygons
from ._library import ELEMENT_TYPES, library, read_text
from ._settings import FilePath, Setting, file_parameters, plain, plain_settings

Progress = Callable[[float], object]

POLL_SECONDS = 0.05
FAULTS = ("holes", "debris", "non_manifold", "self_intersections")
# The outputs that hold reals, and those with more than one value in a row.
REALS = {"distances", "noise", "positions", "normals", "blend_weights", "depth", "intrinsics", "painted_uvs"}
WIDTHS = {"positions": 3, "triangles": 3, "normals": 3, "blend_vertices": 3, "blend_weights": 3, "intrinsics": 4}
WIDTHS |= {"painted_uvs": 2, "painted_pixels": 4} | {f"{fault}.edges": 2 for fault in FAULTS}
# For each domain of `carry`, an output that has as many rows.
ROWS_LIKE = {"corners": b"corners", "corner_normals": b"corners", "face_normals": b"face_sizes"}


@dataclass(frozen=True)
class Report:
    """What a run found and did, and a note on each thing that it left undone or left out."""

    summary: str
    notes: tuple[str, ...]


def encoded(text: FilePath) -> bytes:
    raw = os.fsencode(text)
    if b"\0" in raw:
        raise ArgumentError(f"{text!r} holds a zero byte")
    return raw


def checked(name: str, values: NDArray[Any], kinds: str, element: type[np.generic]) -> NDArray[Any]:
    if values.size and values.dtype.kind not in kinds:
        raise ArgumentError(f"{name} cannot be of type {values.dtype}")
    return np.ascontiguousarray(values, element)


def described(name: str, array: NDArray[Any]) -> tuple[bytes, int, int, int]:
    """The first arguments of a function that takes an array, which the caller must keep alive."""
    return encoded(name), array.ctypes.data, ELEMENT_TYPES[array.dtype.name], len(array)


class Job:
    """Set the input, `start`, then `wait`, or poll `done` and `progress`. The functions of this package wrap it."""

    def __init__(self, operation: str | None, *, threads: int | None = None, **parameters: Setting) -> None:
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
        if operation is not None:
            self._set_parameters(operation, parameters)

    def set_mesh(
        self,
        vertices: ArrayLike,
        faces: Faces | None = None,
        weights: ArrayLike | None = None,
        grid: ArrayLike | None = None,
    ) -> Job:
        """Copies the arrays. Without faces they are a point cloud, or with a grid a range scan."""
        vertices, polygons = np.asarray(vertices), as_polygons(faces)
        if vertices.ndim != 2 or vertices.shape[1] != 3:
            raise ArgumentError(f"vertices must have the shape (n, 3), not {vertices.shape}")
        self._precision = np.float32 if vertices.dtype == np.float32 else np.float64
        self._set_array("positions", vertices, "fiu", self._precision)
        for name, values in ("corners", polygons.corners), ("face_sizes", polygons.sizes):
            self._set_array(name, np.ravel(values), "iu", np.int32 if values.dtype == np.int32 else np.int64)
        if weights is not None:
            self._set_array("weights", np.ravel(weights), "fiub", np.float32)
        if grid is not None:
            self._set_image("grid", np.asarray(grid), "iu", np.int64)
        return self

    def set_seams(self, values: ArrayLike | None, normals: ArrayLike | None = None) -> Job:
        """Each has a row for each corner of each face. Where rows differ at a point, vertices are not merged across.

        `values` are such as UVs and materials. `normals` count only if the mesh is not shaded flat.
        """
        if values is not None:
            self._set_image("seams", np.column_stack([np.asarray(values)]), "fiub", np.float64)
        if normals is not None:
            if np.shape(normals)[1:] != (3,):
                raise ArgumentError(f"normals must have the shape (n, 3), not {np.shape(normals)}")
            self._set_array("corner_normals", np.asarray(normals), "f", np.float32)
        return self

    def set_normals(self, normals: ArrayLike | None) -> Job:
        """Copies a cloud's normals, of shape (n, 3), which tell the front side of its surface."""
        if normals is None:
            return self
        normals = np.asarray(normals)
        if normals.ndim != 2 or normals.shape[1] != 3:
            raise ArgumentError(f"normals must have the shape (n, 3), not {normals.shape}")
        self._set_array("normals", normals, "fiu", np.float32)
        return self

    def set_depth(self, depth: ArrayLike) -> Job:
        """Copies a depth image, in place of a mesh. Zero, NaN and infinity are holes."""
        depth = np.asarray(depth)
        self._precision = np.float64 if depth.dtype == np.float64 else np.float32
        self._set_image("depth", depth, "fiu", np.float32)
        return self

    def add_scan(self, path: FilePath | None = None) -> Job:
        """Gives a "learn", "teach", "info" or "compare" job a file, or without a path the arrays that were set last."""
        self._call("add_scan", None if path is None else encoded(path))
        return self

    def add_model(self, path: FilePath | None = None) -> Job:
        """Gives a "teach" job the clean mesh for its next scan that has none, in the same way."""
        self._call("add_model", None if path is None else encoded(path))
        return self

    def start(self) -> Job:
        """Begins to run on the arrays."""
        return self._start(library().scanmend_job_run)

    def start_analysis(self) -> Job:
        """Begins to find the noise, for a `Displacement`."""
        return self._start(library().scanmend_job_analyse)

    def start_again(self, strength: float, weights: ArrayLike | None) -> Job:
        """Begins to apply the analysis, once the last run has ended."""
        self._call("set_number", b"strength", plain("strength", strength))
        if weights is None:
            self._call("set_array", b"weights", None, ELEMENT_TYPES["float32"], 0, 0)
        else:
            self._set_array("weights", np.ravel(weights), "fiub", np.float32)
        self._thread, self._ended = None, threading.Event()
        return self.start()

    def start_file(self, source: FilePath, target: FilePath) -> Job:
        """Begins to run from one file to another."""
        return self._start(library().scanmend_job_run_file, encoded(source), encoded(target))

    def start_learn(self, dictionary: FilePath | None, atlas: FilePath | None = None) -> Job:
        """Begins to learn, or to teach, from the scans that were added."""
        paths = (None if path is None else encoded(path) for path in (dictionary, atlas))
        return self._start(library().scanmend_job_run_learn, *paths)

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
        """An output of the C interface. Reals have the input's precision, and images their rows and columns."""
        rows, columns = ctypes.c_size_t(), ctypes.c_size_t()
        self._call("output_rows", encoded(name), ctypes.byref(rows))
        shape = (rows.value, WIDTHS[name]) if name in WIDTHS else (rows.value,)
        array = np.empty(shape, np.float64 if name == "intrinsics" else self._precision if name in REALS else np.int32)
        self._call("read_output", *described(name, array), 0)
        if name not in ("depth", "grid"):
            return array
        self._call("output_size", ctypes.byref(rows), ctypes.byref(columns))
        return array.reshape(rows.value, columns.value)

    def carry(self, domain: str, values: ArrayLike) -> NDArray[Any]:
        """From a row for each of the input's "vertices" or "corners", one for each of the result's.

        The type stays, so integers are rounded. Labels, which must not be blended, follow the source maps instead.
        The domains "vertex_normals", "corner_normals" and "face_normals" make normals fit the new shape.
        """
        values, rows = np.atleast_1d(values), ctypes.c_size_t()
        given = checked(domain, values, "fiu", np.float32 if values.dtype == np.float32 else np.float64)
        self._call("output_rows", ROWS_LIKE.get(domain, b"positions"), ctypes.byref(rows))
        result = np.empty((rows.value, *given.shape[1:]), given.dtype)
        self._call("carry", *described(domain, given), math.prod(given.shape[1:]), result.ctypes.data, rows.value)
        return (result if values.dtype.kind == "f" else result.round()).astype(values.dtype, copy=False)

    def figure(self, name: str) -> float:
        """A figure of the run, such as "noise" or "mean_move"."""
        value = ctypes.c_double()
        self._call("figure", encoded(name), ctypes.byref(value))
        return value.value

    def figures(self) -> dict[str, Any]:
        """All of them."""
        return dict(json.loads(read_text(partial(library().scanmend_job_figures, self._handle))))

    def _start(self, function: Callable[..., int], *arguments: bytes | None) -> Job:
        def run() -> None:
            self._status = function(self._handle, *arguments)
            self._ended.set()

        if self._thread is not None:
            raise ArgumentError("a job runs once; make another")
        self._thread = threading.Thread(target=run, name="scanmend")
        self._thread.start()
        return self

    def _set_parameters(self, operation: str, keywords: dict[str, Setting]) -> None:
        for name, value in plain_settings(operation, keywords).items():
            if isinstance(value, str):
                self._call(
                    "set_file" if name in file_parameters(operation) else "set_text", encoded(name), encoded(value)
                )
            elif isinstance(value, list):
                self._call("set_numbers", encoded(name), (ctypes.c_double * len(value))(*value), len(value))
            else:
                self._call("set_number", encoded(name), value)

    def _set_array(self, name: str, values: NDArray[Any], kinds: str, element: type[np.generic]) -> None:
        values = checked(name, values, kinds, element)
        self._call("set_array", *described(name, values), 0)

    def _set_image(self, name: str, values: NDArray[Any], kinds: str, element: type[np.generic]) -> None:
        if values.ndim != 2:
            raise ArgumentError(f"{name} must have the shape (rows, columns), not {values.shape}")
        values = checked(name, values, kinds, element)
        self._call("set_image", *described(name, values), values.shape[1], 0)

    def _call(self, function: str, *arguments: object) -> None:
        self._check(getattr(library(), f"scanmend_job_{function}")(self._handle, *arguments))

    def _check(self, status: int) -> None:
        if status:
            raise BY_STATUS.get(status, Error)(self._message())

    def _message(self) -> str:
        return read_text(partial(library().scanmend_job_message, self._handle))
