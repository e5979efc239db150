"""Depth images and range scans whose truth is known, and files that hold them."""

import json

import numpy as np
from plyfile import PlyData, PlyElement
from support import COMMAND, succeed

WALL, BOX = 2000, 1200


def room(size=96, factor=1):
    """A slanted wall with a box and a ball before it, sampled at the pixels' centres."""
    y, x = (np.indices((size * factor,) * 2) + 0.5) / (size * factor)
    wall = WALL + 150 * x + 80 * y
    box = np.where((abs(x - 0.3 + 0.2 * (y - 0.5)) < 0.17) & (abs(y - 0.5) < 0.35), BOX + 60 * y, wall)
    inside = 0.18**2 - (x - 0.74) ** 2 - (y - 0.35) ** 2
    return np.where(inside > 0, 1400 - 600 * np.sqrt(abs(inside)), box)


def noisy(image, sigma):
    return image + np.random.default_rng(0).normal(size=image.shape) * sigma


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def write_pfm(path, image):
    path.write_bytes(b"Pf\n%d %d\n-1\n" % image.shape[::-1] + image[::-1].astype("<f4").tobytes())
    return path


def read_pfm(path):
    """Holes are NaN."""
    _, size, scale, body = path.read_bytes().split(b"\n", 3)
    image = np.frombuffer(body, "<f4" if float(scale) < 0 else ">f4").reshape(-1, int(size.split()[0]))[::-1]
    return np.where(np.isfinite(image) & (image != 0), image, np.nan).astype(float)


def mended(folder, operation, image, *flags):
    """The result, and the command's figures."""
    given, result = write_pfm(folder / "given.pfm", image), folder / "result.pfm"
    done = succeed(COMMAND, "--json", operation, given, "-o", result, *flags)
    return read_pfm(result), json.loads(done.stdout)


def write_scan(path, points):
    """Rows by columns by 3, with NaN where the scanner saw nothing."""
    known = ~np.isnan(points[..., 2]).ravel()
    vertices = np.array([tuple(point) for point in points.reshape(-1, 3)[known]], [(axis, "f8") for axis in "xyz"])
    grid = np.empty(len(known), [("vertex_indices", object)])
    for cell, (is_known, count) in enumerate(zip(known, np.cumsum(known))):
        grid[cell] = (np.array([count - 1] if is_known else [], "i4"),)
    elements = [PlyElement.describe(vertices, "vertex"), PlyElement.describe(grid, "range_grid")]
    PlyData(elements, obj_info=[f"num_cols {points.shape[1]}", f"num_rows {points.shape[0]}"]).write(str(path))
    return path


def read_mesh(path):
    data = PlyData.read(str(path))
    faces = np.array(list(data["face"]["vertex_indices"]), int) if "face" in data else np.zeros((0, 3), int)
    return np.column_stack([data["vertex"][axis] for axis in "xyz"]).astype(float), faces
