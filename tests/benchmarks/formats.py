"""The few plain file layouts that the corpus uses, read independently of the product."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import igl
import numpy as np
from numpy.typing import NDArray
from PIL import Image

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


class Mesh(NamedTuple):
    """Vertices and triangles. A point cloud has no triangles."""

    points: Floats
    faces: Ints = np.zeros((0, 3), np.int64)


def read(path: Path) -> Mesh | Floats:
    if path.suffix == ".png":
        return np.asarray(Image.open(path), np.float64)
    if path.suffix == ".pfm":
        _, size, scale, body = path.read_bytes().split(b"\n", 3)
        width, height = map(int, size.split())
        rows = np.frombuffer(body, "<f4" if float(scale) < 0 else ">f4")
        return rows.reshape(height, width)[::-1].astype(np.float64)
    return read_mesh(path)


def read_mesh(path: Path) -> Mesh:
    if path.suffix == ".xyz":
        return Mesh(np.loadtxt(path, usecols=(0, 1, 2), ndmin=2))
    header, _, body = path.read_bytes().partition(b"end_header\n")
    if path.suffix == ".ply" and b"element face" not in header:  # libigl needs faces
        return Mesh(np.frombuffer(body, "<f4").reshape(-1, 3).astype(np.float64))
    points, faces = igl.read_triangle_mesh(str(path))
    return Mesh(np.ascontiguousarray(points, np.float64), np.ascontiguousarray(faces, np.int64))


def write_ply(path: Path, mesh: Mesh) -> None:
    lines = ["ply", "format binary_little_endian 1.0", f"element vertex {len(mesh.points)}"]
    lines += [f"property float {axis}" for axis in "xyz"]
    rows = np.zeros(len(mesh.faces), [("count", "u1"), ("corners", "<i4", 3)])
    if len(rows):
        lines += [f"element face {len(rows)}", "property list uchar int vertex_indices"]
        rows["count"], rows["corners"] = 3, mesh.faces
    header = "\n".join([*lines, "end_header", ""]).encode()
    path.write_bytes(header + mesh.points.astype("<f4").tobytes() + rows.tobytes())
