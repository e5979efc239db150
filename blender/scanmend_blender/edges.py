"""The edges of a mesh whose faces changed. Blender's own `calc_edges` would drop their attributes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import scanmend

# UVs and normals that differ by less are one value, rounded twice.
PARTING = 1e-3


@dataclass(frozen=True)
class Edges:
    ends: NDArray[Any]
    # The old edge that each is, or is a piece of, and else -1.
    sources: NDArray[Any]
    of_corner: NDArray[Any]


def keys_of(ends: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.minimum(*ends.T).astype(np.int64) << 32 | np.maximum(*ends.T))


def following_corners(faces: scanmend.Polygons) -> NDArray[Any]:
    following = np.arange(len(faces.corners)) + 1
    following[np.cumsum(faces.sizes) - 1] -= faces.sizes
    return following


def rebuilt_edges(
    old: NDArray[Any], is_loose: NDArray[Any], faces: scanmend.Polygons, source_of_corner: NDArray[Any]
) -> Edges:
    """An old edge keeps its place, or hands it to one of its pieces. It goes with its last face.

    `old` has the ends in the result's numbering, and -1 for one that was dropped.
    """
    ends = np.column_stack([faces.corners, faces.corners[following_corners(faces)]])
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
    stays = np.zeros(count, bool)
    stays[: len(old)] = is_loose & (old >= 0).all(axis=1)
    stays[places] = True
    return Edges(edges.ends[stays], edges.sources[stays], (np.cumsum(stays) - 1)[edges.of_corner])


def parting_edges(edges: Edges, faces: scanmend.Polygons, values: NDArray[Any], counts: NDArray[Any]) -> NDArray[Any]:
    """Whether each edge's faces have different `values` at one of its ends. Only the corners that `counts` do."""
    following, corners = following_corners(faces), np.flatnonzero(counts)
    is_forward = (faces.corners < faces.corners[following])[corners, None]
    pair = values[corners], values[following[corners]]
    sides = np.where(is_forward, np.hstack(pair), np.hstack(pair[::-1]))
    one_side = np.zeros((len(edges.ends), sides.shape[1]), sides.dtype)
    one_side[edges.of_corner[corners]] = sides
    differs = np.abs(sides - one_side[edges.of_corner[corners]]).max(axis=1) > PARTING
    return np.bincount(edges.of_corner[corners[differs]], minlength=len(edges.ends)) > 0
