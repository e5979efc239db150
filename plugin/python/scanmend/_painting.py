"""A texture for the faces that an operation added."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import ArgumentError
from ._job import Job, checked


class Image(ctypes.Structure):
    _fields_ = (("pixels", ctypes.c_void_p), ("columns", ctypes.c_size_t), ("rows", ctypes.c_size_t))


@dataclass(frozen=True)
class Painting:
    """The triangles that were painted, their corners' UVs of shape (n, 3, 2), and an RGBA image for each map."""

    faces: NDArray[Any]
    uvs: NDArray[Any]
    images: list[NDArray[Any]]


def as_rgba(image: ArrayLike) -> NDArray[Any]:
    pixels = np.asarray(image)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] not in (3, 4):
        raise ArgumentError(
            f"an image must be uint8 of shape (rows, columns, 3 or 4), not {pixels.dtype} {pixels.shape}"
        )
    if pixels.shape[2] == 3:
        pixels = np.pad(pixels, ((0, 0), (0, 0), (0, 1)), constant_values=255)
    return np.ascontiguousarray(pixels)


def paint(job: Job, uvs: ArrayLike, materials: ArrayLike, *maps: Sequence[ArrayLike | None]) -> Painting | None:
    """Paints the faces that a job added from the textures round them. None if there is nothing to paint.

    Args:
        job: One that has run on a mesh, such as a result's `job`.
        uvs: A row for each corner of each of the input's faces, from an image's lower left.
        materials: For each of the input's faces a number, or -1.
        maps: First the colour, then any others. Each has for each material an image, with its top row first, or None.
    """
    uvs, materials = checked("uvs", np.asarray(uvs), "f", np.float64), np.ravel(materials)
    materials = checked("materials", materials, "iu", np.int32)
    if uvs.shape[1:] != (2,) or len({len(images) for images in maps}) != 1:
        raise ArgumentError("uvs must have the shape (n, 2), and each map an entry for each material")
    held = [None if image is None else as_rgba(image) for images in maps for image in images]
    images = (Image * len(held))(*(Image() if it is None else Image(it.ctypes.data, *it.shape[1::-1]) for it in held))
    job._call(
        "paint", uvs.ctypes.data, len(uvs), materials.ctypes.data, len(materials), images, len(maps[0]), len(maps)
    )
    if not len(faces := job.output("painted_faces")):
        return None
    columns, rows = job.output("painted_size")
    pixels = job.output("painted_pixels").astype(np.uint8).reshape(-1, rows, columns, 4)
    return Painting(faces, job.output("painted_uvs").reshape(-1, 3, 2), list(pixels))
