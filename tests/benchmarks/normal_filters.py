"""Two classical baselines, written from their papers' descriptions.

Bilateral normal filtering: Zheng, Fu, Au, Tai 2011. Guided normal filtering: Zhang, Deng,
Zhang, Bouaziz, Liu 2015. Both filter face normals, then move vertices to agree with them.
"""

from __future__ import annotations

from collections.abc import Iterator

import numba
import numpy as np
import scipy.sparse

from .formats import Floats, Ints, Mesh
from .measures import face_normals

compiled = numba.njit(fastmath=True)


@compiled
def fit_vertices(points: Floats, faces: Ints, normals: Floats, rounds: int) -> Floats:
    points = points.copy()
    valence = np.maximum(np.bincount(faces.ravel(), minlength=len(points)), 1).reshape(-1, 1)
    heights = np.empty(3)
    for _ in range(rounds):
        move = np.zeros_like(points)
        for f in range(len(faces)):
            n = normals[f]
            for k in range(3):
                p = points[faces[f, k]]
                heights[k] = n[0] * p[0] + n[1] * p[1] + n[2] * p[2]
            middle = heights.sum() / 3
            for k in range(3):
                for axis in range(3):
                    move[faces[f, k], axis] += n[axis] * (middle - heights[k])
        points += move / valence
    return points


@compiled
def gap(rows: Floats, i: int, j: int) -> float:
    return (rows[i, 0] - rows[j, 0]) ** 2 + (rows[i, 1] - rows[j, 1]) ** 2 + (rows[i, 2] - rows[j, 2]) ** 2


@compiled
def joint_filter(
    normals: Floats,
    guide: Floats,
    centres: Floats,
    area: Floats,
    starts: Ints,
    ring: Ints,
    spatial: float,
    angular: float,
) -> Floats:
    out = np.zeros_like(normals)
    for i in range(len(normals)):
        for j in ring[starts[i] : starts[i + 1]]:
            weight = area[j] * np.exp(-gap(centres, i, j) / (2 * spatial**2) - gap(guide, i, j) / (2 * angular**2))
            for axis in range(3):
                out[i, axis] += weight * normals[j, axis]
    return out / (np.sqrt((out * out).sum(axis=1)).reshape(-1, 1) + 1e-300)


@compiled
def guidance(normals: Floats, area: Floats, starts: Ints, ring: Ints, shared: Ints) -> Floats:
    """For each face, the mean normal of the most consistent one-ring that holds it."""
    cost, mean = np.zeros(len(normals)), np.zeros_like(normals)
    owner = np.full(len(normals), -1)
    for i in range(len(normals)):
        patch = ring[starts[i] : starts[i + 1]]
        owner[patch] = i
        spread, largest, total = 0.0, 0.0, 1e-9
        for j in patch:
            for axis in range(3):
                mean[i, axis] += area[j] * normals[j, axis]
            for k in patch:
                spread = max(spread, gap(normals, j, k))
            for slot in range(starts[j], starts[j + 1]):
                if shared[slot] == 2 and ring[slot] > j and owner[ring[slot]] == i:
                    jump = np.sqrt(gap(normals, j, ring[slot]))
                    largest, total = max(largest, jump), total + jump
        cost[i] = np.sqrt(spread) * largest / total
    mean /= np.sqrt((mean * mean).sum(axis=1)).reshape(-1, 1) + 1e-300
    out = mean.copy()
    for i in range(len(normals)):
        patch = ring[starts[i] : starts[i + 1]]
        out[i] = mean[patch[np.argmin(cost[patch])]]
    return out


def filtered(mesh: Mesh, angular: float, stops: tuple[int, ...], guided: bool) -> Iterator[tuple[int, Mesh]]:
    """Yields the result after each number of rounds in `stops`."""
    points, faces = mesh
    corner_faces = np.repeat(np.arange(len(faces)), 3)
    incidence = scipy.sparse.csr_matrix((np.ones(faces.size, np.int64), (faces.ravel(), corner_faces)))
    ring = (incidence.T @ incidence).tocsr()
    (normals, area), centres, pairs = face_normals(mesh), points[faces].mean(axis=1), ring.tocoo()
    adjacent = pairs.data == 2
    spatial = np.linalg.norm(centres[pairs.row[adjacent]] - centres[pairs.col[adjacent]], axis=1).mean()
    for done in range(1, max(stops) + 1):
        guide = guidance(normals, area, ring.indptr, ring.indices, ring.data) if guided else normals
        normals = joint_filter(normals, guide, centres, area, ring.indptr, ring.indices, spatial, angular)
        if guided:
            points = fit_vertices(points, faces, normals, 10)
            (normals, area), centres = face_normals(Mesh(points, faces)), points[faces].mean(axis=1)
        if done in stops:
            yield done, Mesh(points if guided else fit_vertices(points, faces, normals, 20), faces)
