"""What the cases share. A case yields one verdict and one figure for each thing that it checks."""

from __future__ import annotations

import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import meshlib.mrmeshnumpy as mrnumpy
import meshlib.mrmeshpy as mr
import numpy as np
import scipy.sparse
import tifffile
import trimesh
from plyfile import PlyData
from scipy.sparse.csgraph import connected_components

from ..formats import Floats, Ints, Mesh, write_ply
from ..measures import Invalid, mean_edge

Verdicts = Iterator[tuple[object, str]]
CASES: list[Callable[[Bench], Verdicts]] = []


def case(check: Callable[[Bench], Verdicts]) -> Callable[[Bench], Verdicts]:
    CASES.append(check)
    return check


@dataclass
class Bench:
    command: list[str]
    folder: Path
    jobs: Path
    corpus: Path
    rng: np.random.Generator

    def attempt(self, *words: object, before: str = "") -> subprocess.CompletedProcess[str]:
        line = ["bash", "-c", f'{before} exec "$@"', "-", *self.command, *map(str, words)]
        try:
            return subprocess.run(line, cwd=self.folder, capture_output=True, text=True, timeout=300)
        except subprocess.TimeoutExpired:
            raise Invalid(f"{words[0]} took over five minutes") from None

    def run(self, *words: object) -> subprocess.CompletedProcess[str]:
        done = self.attempt(*words)
        if done.returncode:
            raise Invalid(f"{words[0]}: exit {done.returncode}: {done.stderr.strip()[:120]!r}")
        return done

    def on(self, given: Mesh | Path, *words: object) -> Mesh:
        """The operation's result for a mesh, a cloud or a file."""
        if isinstance(given, Mesh):
            write_ply(self.folder / "given.ply", given)
        self.run(*words, given if isinstance(given, Path) else "given.ply", "-o", "result.ply")
        return load(self.folder / "result.ply")

    def on_depth(self, image: Floats, *words: object) -> Floats:
        tifffile.imwrite(self.folder / "given.tif", image.astype(np.float32))
        self.run(*words, "given.tif", "-o", "result.tif")
        return tifffile.imread(self.folder / "result.tif").astype(float)

    def files(self, folder: str) -> list[Path]:
        return sorted(p for p in (self.jobs / folder).iterdir() if p.suffix not in (".mtl", ".png", ".json"))


def load(path: Path) -> Mesh:
    if path.suffix != ".ply":
        mesh = trimesh.load_mesh(path, process=False)
        return Mesh(np.array(mesh.vertices), np.array(mesh.faces))
    ply = PlyData.read(path)
    points = np.stack([ply["vertex"][axis] for axis in "xyz"], axis=1).astype(float)
    if "face" not in ply or not ply["face"].count:
        return Mesh(points)
    polygons = ply["face"].data[next(n for n in ply["face"].data.dtype.names if n.startswith("vertex_ind"))]
    return Mesh(points, np.array([(p[0], p[k], p[k + 1]) for p in polygons for k in range(1, len(p) - 1)], np.int64))


def welded(mesh: Mesh) -> Mesh:
    """One vertex for each position that a face uses."""
    points, corners = np.unique(mesh.points[mesh.faces.ravel()] + 0.0, axis=0, return_inverse=True)
    return Mesh(points, corners.reshape(-1, 3))


def parts(mesh: Mesh) -> Ints:
    """The connected part of each face."""
    ends, size = (mesh.faces.ravel(), mesh.faces[:, [1, 2, 0]].ravel()), (len(mesh.points),) * 2
    return connected_components(scipy.sparse.coo_array((np.ones(len(ends[0])), ends), size))[1][mesh.faces[:, 0]]


def crossings(mesh: Mesh) -> int:
    """Faces that cut another, by MeshLib's exact test."""
    points = (mesh.points - mesh.points.mean(axis=0)) / mean_edge(mesh)
    work = mrnumpy.meshFromFacesVerts(mesh.faces.astype(np.int32), points.astype(np.float32))
    return int(mr.findSelfCollidingTrianglesBS(work).count())


def grid_faces(shape: tuple[int, ...], wraps: bool = False) -> Ints:
    rows, columns = shape
    row, column = np.indices((rows - (not wraps), columns - 1)).reshape(2, -1)
    a, b = row * columns + column, (row + 1) % rows * columns + column
    return np.stack([a, b, b + 1, a, b + 1, a + 1], axis=1).reshape(-1, 3)


def terrain(heights: Floats) -> Mesh:
    return Mesh(
        np.column_stack([*np.indices(heights.shape).reshape(2, -1), heights.ravel()]), grid_faces(heights.shape)
    )


def tube(radii: Floats) -> Mesh:
    """Rows go round the z axis, and columns along it in steps of 1."""
    turn, height = np.indices(radii.shape).reshape(2, -1)
    turn = turn * 2 * np.pi / len(radii)
    points = np.column_stack([radii.ravel() * np.cos(turn), radii.ravel() * np.sin(turn), height])
    return Mesh(points, grid_faces(radii.shape, wraps=True))


def unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def kept(result: Floats, relief: Floats) -> float:
    """The share of a relief that a result still has."""
    relief = relief - relief.mean()
    return float((result * relief).sum() / (relief**2).sum())
