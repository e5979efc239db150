"""The edges of a mesh whose faces were added to or split. Blender's own `calc_edges` would drop their attributes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import scanmend


@dataclass(frozen=True)
class Edges:
    ends: NDArray[Any]
    # The old edge that each is, or is a piece of, and else -1.
    sources: NDArray[Any]
    of_corner: NDArray[Any]


def keys_of(ends: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(ends.min(axis=1).astype(np.int64) << 32 | ends.max(axis=1))


def rebuilt_edges(old: NDArray[Any], faces: scanmend.Polygons, source_of_corner: NDArray[Any]) -> Edges:
    """An old edge keeps its index, or hands it to one of its pieces."""
    following, last = np.arange(len(faces.corners)) + 1, np.cumsum(faces.sizes) - 1
    following[last] -= faces.sizes
    ends = np.column_stack([faces.corners, faces.corners[following]])
    keys, first_corner, of_corner = np.unique(keys_of(ends), return_index=True, return_inverse=True)
    sources, places = np.full(len(keys), -1), np.full(len(keys), -1)
    sources[of_corner[source_of_corner >= 0]] = source_of_corner[source_of_corner >= 0]

    _, whole, unchanged = np.intersect1d(keys_of(old), keys, return_indices=True)
    places[unchanged] = sources[unchanged] = whole
    pieces = np.flatnonzero((sources >= 0) & ~np.isin(sources, whole))
    split, first_piece = np.unique(sources[pieces], return_index=True)
    places[pieces[first_piece]] = split
    count = len(old) + int((places < 0).sum())
    places[places < 0] = np.arange(len(old), count)

    edges = Edges(np.empty((count, 2), np.int32), np.arange(count), places[of_corner])
    edges.ends[: len(old)] = old
    edges.ends[places] = ends[first_corner]
    edges.ends[whole] = old[whole]
    edges.sources[places] = sources
    return edges
