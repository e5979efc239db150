"""Generated scans of any size, with detail everywhere, and with faults whose number grows with the size."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from support import MAJOR, noisy_torus, torus_normals

# In edges: the side of the square that holds one hole, and of that which has one material.
HOLE_CELL, MATERIAL_CELL = 18, 22
VERTICES_PER_SPECK, POINTS_PER_STRAY = 500, 200


@dataclass(frozen=True)
class Scan:
    """`values` are vertices, or the depths of an image."""

    kind: str
    values: NDArray[Any]
    triangles: NDArray[Any] | None = None
    materials: NDArray[Any] | None = None

    def save(self, stem: Path) -> Path:
        if self.kind == "image":
            Image.fromarray(self.values).save(path := stem.with_suffix(".png"))
        elif self.triangles is None or self.materials is None:
            axes = "".join(f"property float {axis}\n" for axis in "xyz")
            header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(self.values)}\n{axes}end_header\n"
            (path := stem.with_suffix(".ply")).write_bytes(header.encode() + self.values.astype("<f4").tobytes())
        else:
            names, starts = np.unique(self.materials, return_index=True)
            stem.with_suffix(".mtl").write_text("".join(f"newmtl m{name}\nKd 0.{name} 0.5 0.5\n" for name in names))
            parts = zip(names, np.split(self.triangles + 1, starts[1:]))
            faces = "".join(f"usemtl m{name}\n" + lines("f %d %d %d\n", part) for name, part in parts)
            path = stem.with_suffix(".obj")
            path.write_text(f"mtllib {stem.name}.mtl\n" + lines("v %.6f %.6f %.6f\n", self.values) + faces)
        return path


def lines(pattern: str, rows: NDArray[Any]) -> str:
    return pattern * len(rows) % tuple(rows.ravel().tolist())


def relief(x: NDArray[Any], y: NDArray[Any]) -> NDArray[Any]:
    """Creases and bumps some ten samples wide. All three are in samples."""
    return np.asarray(1.5 * np.abs(np.sin(x / 7) * np.cos(y / 9)) + 0.6 * np.sin((x + y) / 3))


def is_in_hole(x: NDArray[Any], y: NDArray[Any]) -> NDArray[Any]:
    """One in each cell, from 2 to 8 samples wide."""
    radius = 1 + (3 * (x // HOLE_CELL) + 5 * (y // HOLE_CELL)) % 4
    return np.asarray(np.hypot(x % HOLE_CELL - HOLE_CELL / 2, y % HOLE_CELL - HOLE_CELL / 2) < radius)


def carved_torus(size: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], float]:
    """Noisy points, quads, each one's ring and side, and the length of an edge."""
    rings = round((2.5 * size) ** 0.5)
    (points, quads), edge = noisy_torus(rings, sigma=0.15), 2 * np.pi * MAJOR / rings
    places = np.array(np.divmod(np.arange(len(points)), len(points) // rings))
    return points + torus_normals(points) * edge * relief(*places)[:, None], quads, places, edge


def mesh(size: int) -> Scan:
    points, quads, places, edge = carved_torus(size)
    rng, stays = np.random.default_rng(1), ~is_in_hole(*places)
    cells = np.unique((places[0] // MATERIAL_CELL * size + places[1] // MATERIAL_CELL)[stays], return_inverse=True)[1]
    above = rng.choice(points, size // VERTICES_PER_SPECK)
    specks = (above + 8 * edge * torus_normals(above))[:, None] + edge * np.eye(3)
    loose = len(points) + np.arange(3 * len(specks)).reshape(-1, 3)
    triangles = np.vstack([loose, quads[stays][:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)])
    materials = np.concatenate([np.zeros(len(loose), int), cells.repeat(2)])
    used, order = np.unique(triangles), np.argsort(materials, kind="stable")
    vertices = np.vstack([points, *specks])[used].astype(np.float32)
    return Scan("mesh", vertices, np.searchsorted(used, triangles)[order].astype(np.int32), materials[order])


def cloud(size: int) -> Scan:
    points, _, places, edge = carved_torus(size)
    rng = np.random.default_rng(2)
    points = (points + rng.normal(0, 0.15 * edge, points.shape))[~is_in_hole(*places)]
    strays = rng.uniform(points.min(axis=0), points.max(axis=0), (size // POINTS_PER_STRAY, 3))
    return Scan("cloud", rng.permutation(np.vstack([points, strays])).astype(np.float32))


def image(size: int) -> Scan:
    """In millimetres, with steps of a tenth of the range."""
    y, x = np.indices((round((0.75 * size) ** 0.5), round((size / 0.75) ** 0.5)))
    depth = 2000 + 200 * ((x // 61 + y // 47) % 3) + 15 * relief(x, y) + np.random.default_rng(3).normal(0, 3, x.shape)
    return Scan("image", np.where(is_in_hole(x, y), 0, depth).round().astype(np.uint16))


MAKERS = {"mesh": mesh, "cloud": cloud, "image": image}
