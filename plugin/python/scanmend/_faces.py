"""The ways to give faces."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Union

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError


@dataclass(frozen=True)
class Polygons:
    """Faces of any sizes, as hosts store them: every corner's vertex in a row, and each face's corner count."""

    corners: NDArray[Any]
    sizes: NDArray[Any]


Faces = Union[NDArray[Any], Sequence[Sequence[int]], Polygons]


def as_polygons(faces: Faces | None) -> Polygons:
    if faces is None:
        return Polygons(np.empty(0, np.int32), np.empty(0, np.int32))
    if isinstance(faces, Polygons):
        return faces
    if isinstance(faces, np.ndarray):
        if faces.ndim != 2 or faces.shape[1] < 3:
            raise ArgumentError(f"faces must have the shape (n, 3), or (n, k) for k-gons, not {faces.shape}")
        return Polygons(faces.reshape(-1), np.full(len(faces), faces.shape[1], np.int32))
    try:
        return Polygons(np.array(list(chain.from_iterable(faces))), np.array([len(face) for face in faces]))
    except TypeError as fault:
        raise ArgumentError("faces must be an array, or a list with a list of vertex indices for each face") from fault


def in_form_of(given: Faces | None, polygons: Polygons) -> Faces:
    if isinstance(given, Polygons):
        return polygons
    sizes = polygons.sizes
    if (given is None or isinstance(given, np.ndarray)) and (sizes == sizes[:1]).all():
        return polygons.corners.reshape(-1, sizes[0] if len(sizes) else 3)
    corners, ends = polygons.corners.tolist(), np.cumsum(sizes).tolist()
    return [corners[start:end] for start, end in zip([0, *ends], ends)]
