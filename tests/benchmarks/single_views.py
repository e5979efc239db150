"""Scans from one place: a laser's of a room or a yard, and a striped range scan of an object. Each has its truth."""

from __future__ import annotations

import igl
import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from .formats import Floats, Mesh
from .measures import face_normals
from .scanners import Random, depth_image

# In metres, from the scanner. Each box has its lowest and its highest corner.
FLOOR = -1.5
ROOM = (-3.1, -2.4, FLOOR), (3.6, 2.7, 1.3)
YARD = (-7.0, -6.0, FLOOR), (8.0, 6.5, 2.5)
TABLE = (1.2, -0.6, -0.8), (2.4, 0.9, -0.74)
FURNITURE = [TABLE, ((1.7, 0.0, FLOOR), (1.9, 0.3, -0.8)), ((-2.9, 0.8, FLOOR), (-2.2, 2.3, 0.4))]
RANGE_NOISE = 0.004
# Two to a side: at the least x, y and z, and then at the greatest.
SIDES = np.array([[0, 1, 3, 2], [0, 4, 5, 1], [0, 2, 6, 4], [4, 6, 7, 5], [2, 3, 7, 6], [1, 5, 7, 3]])
BOX_FACES = SIDES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def box(corners: tuple[tuple[float, ...], tuple[float, ...]]) -> Mesh:
    return Mesh(np.where(np.argwhere(np.ones((2, 2, 2))), corners[1], corners[0]), BOX_FACES)


def furnished(statue: Mesh, is_yard: bool) -> Mesh:
    walls = box(YARD if is_yard else ROOM)
    points = (statue.points - statue.points.min(axis=0)) * 0.8 / np.ptp(statue.points, axis=0).max()
    parts = [
        Mesh(walls.points, walls.faces[: 10 if is_yard else 12, ::-1]),
        Mesh(points + np.array([1.4, -0.3, TABLE[1][2]]), statue.faces),
        *map(box, FURNITURE),
    ]
    firsts = np.cumsum([0, *(len(part.points) for part in parts[:-1])])
    faces = [part.faces + first for part, first in zip(parts, firsts, strict=True)]
    return Mesh(np.vstack([part.points for part in parts]), np.vstack(faces))


def surveyed(statue: Mesh, rng: Random, rings: int, columns: int, is_yard: bool = False) -> tuple[Mesh, Mesh]:
    """A laser at the origin, which looks from 60 degrees down to nearly straight up."""
    truth, tree = furnished(statue, is_yard), igl.AABB()
    up, turn = np.meshgrid(np.radians(np.linspace(-60, 88, rings)), np.arange(columns) * 2 * np.pi / columns)
    rays = np.stack([np.cos(up) * np.cos(turn), np.cos(up) * np.sin(turn), np.sin(up)], axis=-1).reshape(-1, 3)
    tree.init(*truth)
    faces, ranges = tree.intersect_ray_first(*truth, np.zeros_like(rays), rays)[:2]
    ranges = ranges + rng.normal(0, RANGE_NOISE, len(ranges))
    return Mesh((rays * ranges[:, None])[faces >= 0]), truth


def striped(shape: Mesh, rng: Random) -> tuple[Mesh, Mesh]:
    """One askew view, in pixels. Each row has an offset of its own, and each pixel some white noise."""
    size, shape = 160, Mesh(Rotation.from_euler("xy", (30, 35), degrees=True).apply(shape.points), shape.faces)
    scale = (size - 1) / np.ptp(shape.points, axis=0)[:2].max()
    depth: Floats = depth_image((shape.points - shape.points.min(axis=0)) * scale, shape.faces, size)
    is_seen, index = np.isfinite(depth).ravel(), np.arange(size * size).reshape(size, size)
    points = np.c_[np.argwhere(np.ones_like(depth)), np.where(is_seen, depth.ravel(), 0)]
    a, b, c, d = (corner.ravel() for corner in (index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]))
    faces = np.r_[np.c_[a, b, c], np.c_[a, c, d]]
    faces = faces[is_seen[faces].all(axis=1) & (face_normals(Mesh(points, faces))[0][:, 2] > 0.3)]
    used, corners = np.unique(faces, return_inverse=True)
    offsets = ndimage.gaussian_filter1d(rng.normal(size=size), 0.7)
    noise = 0.3 * offsets[used % size] / offsets.std() + rng.normal(0, 0.1, len(used))
    truth = Mesh(points[used], corners.reshape(-1, 3))
    return Mesh(truth.points + noise[:, None] * [0, 0, 1], truth.faces), truth
