"""How far a result is from the truth. Lower is better everywhere.

Each measure takes (result, input, truth) and raises Invalid for a result that
breaks its operation's contract, so that no score comes from dropping the hard parts.
"""

from __future__ import annotations

from collections.abc import Callable

import igl
import numpy as np
from scipy.spatial import cKDTree

from .formats import Floats, Ints, Mesh

Figures = dict[str, float]


class Invalid(Exception):
    pass


def require(holds: object, fault: str) -> None:
    if not holds:
        raise Invalid(fault)


def face_normals(mesh: Mesh) -> tuple[Floats, Floats]:
    """Unit normals and areas."""
    a, b, c = (mesh.points[mesh.faces[:, k]] for k in range(3))
    cross = np.cross(b - a, c - a)
    length = np.linalg.norm(cross, axis=1)
    return cross / np.maximum(length, 1e-300)[:, None], length / 2


def mean_edge(mesh: Mesh) -> float:
    corners = mesh.points[mesh.faces]
    return float(np.linalg.norm(corners - corners[:, [1, 2, 0]], axis=2).mean())


def diagonal(mesh: Mesh) -> float:
    return float(np.linalg.norm(np.ptp(mesh.points, axis=0)))


def distance(points: Floats, mesh: Mesh) -> Floats:
    return np.sqrt(igl.point_mesh_squared_distance(points, mesh.points, mesh.faces)[0])


def sample(mesh: Mesh, count: int, seed: int = 0) -> Floats:
    """Points spread at random over the surface, evenly by area."""
    rng = np.random.default_rng(seed)
    area = face_normals(mesh)[1]
    corners = mesh.points[mesh.faces[rng.choice(len(area), count, p=area / area.sum())]]
    return np.einsum("nk,nkd->nd", rng.dirichlet(np.ones(3), count), corners)


def faces_per_edge(faces: Ints) -> Ints:
    ends = np.sort(np.stack([faces, faces[:, [1, 2, 0]]], axis=2).reshape(-1, 2), axis=1)
    return np.unique(ends[:, 0] * (faces.max() + 1) + ends[:, 1], return_counts=True)[1]


def denoised_mesh(result: Mesh, _: Mesh, truth: Mesh) -> Figures:
    """angle: mean face-normal error in degrees. distance: to the truth, in % of its mean edge."""
    require(np.array_equal(result.faces, truth.faces), "faces changed")
    cosine = (face_normals(result)[0] * face_normals(truth)[0]).sum(axis=1)
    return {
        "angle": float(np.degrees(np.arccos(cosine.clip(-1, 1))).mean()),
        "distance": float(100 * distance(result.points, truth).mean() / mean_edge(truth)),
    }


def denoised_scan(result: Mesh, given: Mesh, truth: Mesh) -> Figures:
    """For a truth with other triangles. angle: degrees to the nearest true face, by area. distance: in % of an edge."""
    require(np.array_equal(result.faces, given.faces), "faces changed")
    normals, areas = face_normals(result)
    nearest = igl.point_mesh_squared_distance(result.points[result.faces].mean(axis=1), *truth)[1]
    cosine = (normals * face_normals(truth)[0][nearest]).sum(axis=1)
    return {
        "angle": float(np.average(np.degrees(np.arccos(cosine.clip(-1, 1))), weights=areas)),
        "distance": float(100 * distance(result.points, truth).mean() / mean_edge(given)),
    }


def denoised_points(result: Mesh, given: Mesh, truth: Mesh) -> Figures:
    """distance: to the true surface, in 1/10,000 of its diagonal."""
    require(len(result.points) == len(given.points), "point count changed")
    probes = sample(truth, 20_000)
    after, before = (cKDTree(m.points).query(probes)[0].mean() for m in (result, given))
    require(after <= 1.1 * before, "points clumped or left part of the surface")
    return {"distance": float(1e4 * distance(result.points, truth).mean() / diagonal(truth))}


def filled(result: Mesh, given: Mesh, truth: Mesh) -> Figures:
    """distance: from the missing surface to the result, in 1/10,000 of the diagonal."""
    require((faces_per_edge(result.faces) == 2).all(), "not closed and manifold")
    require(face_normals(result)[1].sum() < 1.03 * face_normals(truth)[1].sum(), "too much surface")
    gone = distance(truth.points[truth.faces].mean(axis=1), given) > 0.1 * mean_edge(truth)
    probes = sample(Mesh(truth.points, truth.faces[gone]), 20_000)
    return {"distance": float(1e4 * distance(probes, result).mean() / diagonal(truth))}


def surface(result: Mesh, _: Mesh, truth: Mesh) -> Figures:
    """distance: mean of both directions, in 1/10,000 of the diagonal."""
    require(len(result.faces), "no faces")
    require((faces_per_edge(result.faces) <= 2).all(), "an edge has more than two faces")
    there = distance(sample(result, 50_000), truth).mean()
    back = distance(sample(truth, 50_000), result).mean()
    return {"distance": float(5e3 * (there + back) / diagonal(truth))}


def scene(result: Mesh, _: Mesh, truth: Mesh) -> Figures:
    """missed: 100 less the F-score, in percent, for a scanner at the origin that looks at most 60 degrees down.

    Precision is the share of the result that lies within 1/1,000 of the diagonal of a true face and is
    wound like it. Recall is the share of the visible truth that lies as near to such a face of the result.
    """
    require(len(result.faces), "no faces")
    reach, tree = diagonal(truth) / 1000, igl.AABB()

    def matched(probes: Floats, own: Mesh, other: Mesh) -> float:
        normals = face_normals(own)[0][igl.point_mesh_squared_distance(probes, *own)[1]]
        squares, nearest, _ = igl.point_mesh_squared_distance(probes, *other)
        return float(((squares < reach**2) & ((normals * face_normals(other)[0][nearest]).sum(axis=1) > 0)).mean())

    tree.init(*truth)
    probes = sample(truth, 100_000)
    ranges = np.linalg.norm(probes, axis=1)
    hits = tree.intersect_ray_first(*truth, np.zeros_like(probes), probes / ranges[:, None])[1]
    visible = probes[(np.abs(hits - ranges) < 1e-4) & (probes[:, 2] > -np.sin(np.radians(60)) * ranges)]
    precision, recall = matched(sample(result, 50_000), result, truth), matched(visible, truth, result)
    return {"missed": 100 - 200 * precision * recall / max(precision + recall, 1e-9)}


def simplified(result: Mesh, given: Mesh, truth: Mesh) -> Figures:
    require(len(result.faces) <= 1.01 * len(given.faces) / 20 + 2, "too many faces")
    return surface(result, given, truth)


def depth(result: Floats, _: Floats, truth: Floats) -> Figures:
    """rmse: over every pixel, in the file's own units."""
    require(result.shape == truth.shape, f"size is {result.shape}, not {truth.shape}")
    return {"rmse": float(np.sqrt(((result - truth) ** 2).mean()))}


MEASURES: dict[str, Callable[..., Figures]] = {
    "mesh": denoised_mesh,
    "rough": denoised_mesh,
    "scanner": denoised_mesh,
    "clean": denoised_mesh,
    "real": denoised_scan,
    "fused": denoised_scan,
    "voxels": denoised_scan,
    "points": denoised_points,
    "holes": filled,
    "upsample": surface,
    "reconstruct": surface,
    "scenes": scene,
    "simplify": simplified,
    "depth": depth,
    "depth-upsample": depth,
}
